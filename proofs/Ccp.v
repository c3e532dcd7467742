(** Cost-complexity pruning at a given alpha. *)

From Coq Require Import Lqa.
From Puretree Require Export Optimal.

Section Ccp.
  Context {A : Type} (risk : A -> Q).
  Implicit Types (alpha beta : Q) (t : tree A).

  Definition cost_complexity alpha t : Q := total risk t + alpha * leavesQ t.

  Definition prune_ccp alpha t : tree A := cheapest (fun a => risk a + alpha) Prune t.

  Theorem ccp_is_a_pruning alpha t : pruning (prune_ccp alpha t) t.
  Proof. apply cheapest_pruning. Qed.

  Corollary ccp_never_grows alpha t : min_arity 1 t -> no_larger (prune_ccp alpha t) t.
  Proof. apply pruning_no_larger, ccp_is_a_pruning. Qed.

  Theorem ccp_is_smallest alpha t :
    smallest_minimiser (cost_complexity alpha) t (prune_ccp alpha t).
  Proof. eapply smallest_minimiser_ext; [apply total_shift | apply cheapest_smallest]. Qed.

  (** One step of the pass, in terms of [cost_complexity]. *)
  Lemma prune_ccp_split alpha a ts :
    let kept := Split a (map (prune_ccp alpha) ts) in
    risk a + alpha <= cost_complexity alpha kept /\ prune_ccp alpha (Split a ts) = Leaf a \/
    cost_complexity alpha kept < risk a + alpha /\ prune_ccp alpha (Split a ts) = kept.
  Proof.
    intros kept. unfold cost_complexity. rewrite <- total_shift.
    change (prune_ccp alpha (Split a ts)) with
      (if Qle_bool (risk a + alpha) (total (fun a => risk a + alpha) kept) then Leaf a else kept).
    case Qle_bool_spec; auto.
  Qed.

  Theorem ccp_is_nested alpha beta t :
    min_arity 1 t -> alpha <= beta -> pruning (prune_ccp beta t) (prune_ccp alpha t).
  Proof.
    intros Harity Hle. induction t as [a | a ts IH]; [apply pruning_refl |].
    destruct (prune_ccp_split alpha a ts) as [[Hcut ->] | [_ ->]],
             (prune_ccp_split beta a ts) as [[_ ->] | [Hkept ->]]; auto with pruning.
    - (* Cut at alpha but kept at beta: impossible, as raising alpha costs the leaf once and
         the split at least once. *)
      exfalso. set (kept := Split a (map (prune_ccp beta) ts)) in *.
      assert (Hpruning : pruning kept (Split a ts))
        by (apply pruning_map; auto using ccp_is_a_pruning).
      assert (1 <= leavesQ kept)
        by (apply (leavesQ_ge 1); eauto using leaves_pos, pruning_min_arity).
      assert (cost_complexity alpha (Split a (map (prune_ccp alpha) ts))
              <= cost_complexity alpha kept).
      { unfold cost_complexity. rewrite <- !total_shift.
        apply cheapest_children_least. now inversion Hpruning. }
      unfold cost_complexity in *. nra.
    - inversion_clear Harity. apply pruning_children. auto.
  Qed.

  Corollary ccp_composes alpha beta t :
    min_arity 1 t -> alpha <= beta -> prune_ccp beta (prune_ccp alpha t) = prune_ccp beta t.
  Proof.
    intros Harity Hle. eapply smallest_minimiser_unique; [apply ccp_is_smallest |].
    apply (smallest_minimiser_between _ t);
      auto using ccp_is_nested, ccp_is_a_pruning, ccp_is_smallest.
  Qed.
End Ccp.
