(** One bottom-up pass finds the cheapest pruning, whatever each leaf costs.

    Reduced-error and cost-complexity pruning are both this pass, with different costs. *)

From Coq Require Import Lqa.
From Puretree Require Export Cost.

Section Minimisers.
  Context {A : Type}.
  Implicit Types (f g : tree A -> Q) (p q s t : tree A).

  (** [p] is a pruning of [t], and no pruning of [t] has a lower [f]. *)
  Definition minimiser f t p : Prop :=
    pruning p t /\ forall q, pruning q t -> f p <= f q.

  (** Smallest in the strong sense: inside every other minimiser, not just of fewer leaves. *)
  Definition smallest_minimiser f t p : Prop :=
    minimiser f t p /\ forall q, minimiser f t q -> pruning p q.

  Lemma smallest_minimiser_unique f t p q :
    smallest_minimiser f t p -> smallest_minimiser f t q -> p = q.
  Proof. intros [] []. auto using pruning_antisym. Qed.

  Lemma smallest_minimiser_ext f g t p :
    (forall q, f q == g q) -> smallest_minimiser f t p -> smallest_minimiser g t p.
  Proof.
    intros Heq. unfold smallest_minimiser, minimiser. now setoid_rewrite Heq.
  Qed.

  (** Pruning part of the way first does not change the answer. *)
  Lemma smallest_minimiser_between f t s p :
    pruning p s -> pruning s t -> smallest_minimiser f t p -> smallest_minimiser f s p.
  Proof.
    intros Hps Hst [[Hpt Hleast] Hsmallest]. repeat split; eauto using pruning_trans.
    intros q [Hqs Hq]. apply Hsmallest. split; eauto using pruning_trans, Qle_trans.
  Qed.
End Minimisers.

(** What to do with a split that costs exactly as much as a leaf in its place. *)
Inductive tie_rule := Prune | Keep.

Definition prefers_leaf (rule : tie_rule) (as_leaf as_split : Q) : bool :=
  match rule with
  | Prune => Qle_bool as_leaf as_split
  | Keep => negb (Qle_bool as_split as_leaf)
  end.

Lemma Qle_bool_spec x y : BoolSpec (x <= y) (y < x) (Qle_bool x y).
Proof.
  destruct (Qle_bool x y) eqn:E; constructor; [now apply Qle_bool_iff |].
  apply Qnot_le_lt. rewrite <- Qle_bool_iff. congruence.
Qed.

Lemma prefers_leaf_spec rule x y : BoolSpec (x <= y) (y <= x) (prefers_leaf rule x y).
Proof.
  destruct rule; simpl; [destruct (Qle_bool_spec x y) | destruct (Qle_bool_spec y x)];
    constructor; lra.
Qed.

Section Cheapest.
  Context {A : Type} (cost : A -> Q).

  Fixpoint cheapest (rule : tie_rule) (t : tree A) : tree A :=
    match t with
    | Leaf a => Leaf a
    | Split a ts =>
        let kept := Split a (map (cheapest rule) ts) in
        if prefers_leaf rule (cost a) (total cost kept) then Leaf a else kept
    end.

  Lemma cheapest_pruning rule t : pruning (cheapest rule t) t.
  Proof.
    induction t; cbn [cheapest]; [| destruct prefers_leaf]; auto with pruning.
  Qed.

  Lemma cheapest_least rule q t : pruning q t -> total cost (cheapest rule t) <= total cost q.
  Proof.
    induction 1 as [[a | a ts] | a qs ts _ IH]; simpl; [lra | ..].
    - case prefers_leaf_spec; simpl; lra.
    - assert (sum (total cost) (map (cheapest rule) ts) <= sum (total cost) qs)
        by (induction IH; simpl; lra).
      case prefers_leaf_spec; simpl; lra.
  Qed.

  Lemma cheapest_children_least rule qs ts :
    Forall2 pruning qs ts -> sum (total cost) (map (cheapest rule) ts) <= sum (total cost) qs.
  Proof.
    induction 1; simpl; [lra |]. auto using Qplus_le_compat, cheapest_least.
  Qed.

  Lemma cheapest_inside q t :
    pruning q t -> total cost q <= total cost (cheapest Prune t) -> pruning (cheapest Prune t) q.
  Proof.
    induction 1 as [[a | a ts] | a qs ts Hqs IH]; simpl; [auto with pruning | ..].
    - (* [q] cuts here at no loss, so the pass, which cuts on a tie, does too. *)
      case Qle_bool_spec; simpl; intros; [auto with pruning | lra].
    - case Qle_bool_spec; simpl; intros _ Htie; [auto with pruning |]. constructor.
      (* No child of [q] beats the pass, so a tie in the sum is a tie in every child. *)
      induction IH as [| q t qs ts Hhead _ Htail]; simpl in *; [constructor |].
      inversion_clear Hqs as [| ? ? ? ? Hq Hrest].
      pose proof (cheapest_least Prune _ _ Hq).
      pose proof (cheapest_children_least Prune _ _ Hrest).
      constructor; [apply Hhead | apply Htail]; auto; lra.
  Qed.

  Theorem cheapest_minimiser rule t : minimiser (total cost) t (cheapest rule t).
  Proof. split; auto using cheapest_pruning, cheapest_least. Qed.

  Theorem cheapest_smallest t : smallest_minimiser (total cost) t (cheapest Prune t).
  Proof.
    split; [apply cheapest_minimiser |]. intros q []. auto using cheapest_inside, cheapest_pruning.
  Qed.
End Cheapest.
