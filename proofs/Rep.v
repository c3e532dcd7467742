(** Reduced-error pruning.

    [loss a] is the held-out loss of the rows that reach a node, were it a leaf. Pruning does
    not change which rows reach the nodes that remain, so a tree's loss is [total loss]. *)

From Puretree Require Export Optimal.

Section Rep.
  Context {A : Type} (loss : A -> Q).

  Definition prune_rep (rule : tie_rule) (t : tree A) : tree A := cheapest loss rule t.

  Theorem rep_is_a_pruning rule t : pruning (prune_rep rule t) t.
  Proof. apply cheapest_pruning. Qed.

  Corollary rep_never_grows rule t : min_arity 1 t -> no_larger (prune_rep rule t) t.
  Proof. apply pruning_no_larger, rep_is_a_pruning. Qed.

  Theorem rep_has_least_loss rule t : minimiser (total loss) t (prune_rep rule t).
  Proof. apply cheapest_minimiser. Qed.

  Theorem rep_is_smallest t : smallest_minimiser (total loss) t (prune_rep Prune t).
  Proof. apply cheapest_smallest. Qed.
End Rep.

(** The two rules do differ, so [rep_is_smallest] cannot be had for [Keep]. *)
Example a_tie_parts_the_rules :
  let t := Split 2 [Leaf 1; Leaf 1] in
  prune_rep id Prune t = Leaf 2 /\ prune_rep id Keep t = t.
Proof. now split. Qed.
