(** Trees of any arity, and what it means to prune one.

    A node carries a summary, of any type [A]. Each file asks only for what it reads from that:
    a cost, a value, or the test at a split. *)

From Coq Require Export List.
From Coq Require Import Arith Lia.
Export ListNotations.

#[local] Unset Elimination Schemes.

Inductive tree (A : Type) : Type :=
| Leaf (summary : A)
| Split (summary : A) (children : list (tree A)).

Arguments Leaf {A}.
Arguments Split {A}.

(** The principle that Coq generates says nothing about the children, as they sit in a list. *)
Lemma tree_ind A (P : tree A -> Prop) :
  (forall a, P (Leaf a)) ->
  (forall a ts, (forall t, In t ts -> P t) -> P (Split a ts)) ->
  forall t, P t.
Proof.
  intros Hleaf Hsplit. fix IH 1. intros [a | a ts]; [apply Hleaf |].
  apply Hsplit, Forall_forall. induction ts; constructor; [apply IH | assumption].
Qed.

Definition summary {A} (t : tree A) : A := match t with Leaf a | Split a _ => a end.

(** [pruning p t]: [p] is [t] with any number of subtrees replaced by their roots. *)
Inductive pruning {A} : tree A -> tree A -> Prop :=
| pruning_cut t : pruning (Leaf (summary t)) t
| pruning_keep a ps ts : Forall2 pruning ps ts -> pruning (Split a ps) (Split a ts).

Lemma pruning_ind A (P : tree A -> tree A -> Prop) :
  (forall t, P (Leaf (summary t)) t) ->
  (forall a ps ts, Forall2 pruning ps ts -> Forall2 P ps ts -> P (Split a ps) (Split a ts)) ->
  forall p t, pruning p t -> P p t.
Proof.
  intros Hcut Hkeep. fix IH 3. intros p t [t' | a ps ts H]; [apply Hcut |].
  apply Hkeep; [exact H |]. induction H; constructor; [apply IH |]; assumption.
Qed.

Section Trees.
  Context {A : Type}.
  Implicit Types (a : A) (p q t : tree A) (ps ts : list (tree A)).

  Fixpoint leaves t : nat :=
    match t with Leaf _ => 1 | Split _ ts => list_sum (map leaves ts) end.

  Fixpoint depth t : nat :=
    match t with Leaf _ => 0 | Split _ ts => 1 + list_max (map depth ts) end.

  (** Every split has at least [k] children. *)
  Inductive min_arity (k : nat) : tree A -> Prop :=
  | arity_leaf a : min_arity k (Leaf a)
  | arity_split a ts :
      k <= length ts -> (forall t, In t ts -> min_arity k t) -> min_arity k (Split a ts).

  (** * The two moves of every pruner *)

  Lemma pruning_root a ts : pruning (Leaf a) (Split a ts).
  Proof. exact (pruning_cut (Split a ts)). Qed.

  Lemma pruning_children (f g : tree A -> tree A) a ts :
    (forall t, In t ts -> pruning (f t) (g t)) ->
    pruning (Split a (map f ts)) (Split a (map g ts)).
  Proof. intros H. constructor. induction ts; constructor; auto with datatypes. Qed.

  Lemma pruning_map (f : tree A -> tree A) a ts :
    (forall t, In t ts -> pruning (f t) t) -> pruning (Split a (map f ts)) (Split a ts).
  Proof. intros H. rewrite <- (map_id ts) at 2. now apply pruning_children. Qed.

  (** * Pruning is a partial order, so "smallest" names one tree *)

  Lemma pruning_summary p t : pruning p t -> summary p = summary t.
  Proof. now destruct 1. Qed.

  Lemma pruning_refl t : pruning t t.
  Proof.
    induction t as [a | a ts IH]; [exact (pruning_cut (Leaf a)) |].
    rewrite <- (map_id ts) at 1. now apply pruning_map.
  Qed.

  Lemma pruning_trans p q t : pruning p q -> pruning q t -> pruning p t.
  Proof.
    intros Hpq. revert t. induction Hpq as [q | a ps qs _ IH]; intros t Hqt.
    - rewrite (pruning_summary _ _ Hqt). constructor.
    - inversion_clear Hqt as [| ? ? ts Hts]. constructor. revert ts Hts.
      induction IH; inversion_clear 1; constructor; auto.
  Qed.

  Lemma pruning_antisym p t : pruning p t -> pruning t p -> p = t.
  Proof.
    induction 1 as [t | a ps ts _ IH]; intros Hback.
    - destruct t; [reflexivity | inversion Hback].
    - inversion_clear Hback as [| ? ? ? Hts]. f_equal.
      induction IH; inversion_clear Hts; f_equal; auto.
  Qed.

  (** * A pruning is no larger *)

  Lemma min_arity_weaken j k t : j <= k -> min_arity k t -> min_arity j t.
  Proof.
    intros Hjk. induction t; inversion_clear 1; constructor; [lia | auto].
  Qed.

  Lemma pruning_min_arity k p t : pruning p t -> min_arity k t -> min_arity k p.
  Proof.
    induction 1 as [t | a ps ts _ IH]; [constructor |].
    inversion_clear 1 as [| ? ? Hk Hts]. constructor.
    - enough (length ps = length ts) by lia. clear - IH. induction IH; simpl; auto.
    - clear Hk. induction IH; simpl in *; [easy |]. intros t [<- | Hin]; auto.
  Qed.

  Lemma length_le_leaves a ts :
    (forall t, In t ts -> 1 <= leaves t) -> length ts <= leaves (Split a ts).
  Proof.
    induction ts as [| t ts IH]; simpl; intros H; [lia |].
    apply (Nat.add_le_mono 1); auto.
  Qed.

  Lemma leaves_pos t : min_arity 1 t -> 1 <= leaves t.
  Proof.
    induction t as [a | a ts IH]; [reflexivity |]. inversion_clear 1.
    rewrite <- length_le_leaves; auto.
  Qed.

  Lemma split_has_two_leaves a ts : min_arity 2 (Split a ts) -> 2 <= leaves (Split a ts).
  Proof.
    inversion_clear 1. rewrite <- length_le_leaves; [assumption |].
    intros t Ht. apply leaves_pos, (min_arity_weaken 1 2); auto.
  Qed.

  (** A split with no children has no leaves, and cutting it would add one. *)
  Theorem pruning_leaves p t : pruning p t -> min_arity 1 t -> leaves p <= leaves t.
  Proof.
    induction 1 as [t | a ps ts _ IH]; [apply leaves_pos |].
    inversion_clear 1 as [| ? ? _ Hts]. induction IH; simpl in *; [lia |].
    apply Nat.add_le_mono; auto.
  Qed.

  Theorem pruning_depth p t : pruning p t -> depth p <= depth t.
  Proof.
    induction 1 as [t | a ps ts _ IH]; simpl; [lia |]. induction IH; simpl; lia.
  Qed.

  (** Cutting a split with one child would leave the count as it was. *)
  Lemma pruning_fewer_leaves p t : pruning p t -> min_arity 2 t -> p = t \/ leaves p < leaves t.
  Proof.
    induction 1 as [[a | a ts] | a ps ts _ IH]; intros Harity.
    - now left.
    - right. now apply split_has_two_leaves.
    - enough (ps = ts \/ leaves (Split a ps) < leaves (Split a ts)) as [-> | ?] by auto.
      inversion_clear Harity as [| ? ? _ Hts].
      induction IH as [| p t ps ts Hhead _ Htail]; simpl in *; [now left |].
      destruct Hhead as [-> | ?], Htail as [-> | ?]; auto; right; lia.
  Qed.

  Definition no_larger p t : Prop := leaves p <= leaves t /\ depth p <= depth t.

  Corollary pruning_no_larger p t : pruning p t -> min_arity 1 t -> no_larger p t.
  Proof. split; auto using pruning_leaves, pruning_depth. Qed.
End Trees.

#[export] Hint Resolve pruning_refl pruning_root pruning_map : pruning.

(** * Children by their positions *)

Section Mapi.
  Context {X Y : Type} (f : nat -> X -> Y).

  Fixpoint mapi_from (i : nat) (xs : list X) : list Y :=
    match xs with [] => [] | x :: rest => f i x :: mapi_from (S i) rest end.

  Definition mapi := mapi_from 0.

  Lemma nth_error_mapi xs i : nth_error (mapi xs) i = option_map (f i) (nth_error xs i).
  Proof.
    unfold mapi. change (f i) with (f (0 + i)). generalize 0. revert i.
    induction xs as [| x xs IH]; intros [| i] start; simpl; auto.
    - now rewrite Nat.add_0_r.
    - now rewrite IH, Nat.add_succ_r.
  Qed.

  Lemma in_mapi xs y : In y (mapi xs) <-> exists i x, nth_error xs i = Some x /\ y = f i x.
  Proof.
    split.
    - intros [i H]%In_nth_error. rewrite nth_error_mapi in H.
      destruct (nth_error xs i) as [x |] eqn:E; inversion H. eauto.
    - intros (i & x & H & ->). apply (nth_error_In _ i). now rewrite nth_error_mapi, H.
  Qed.

  Lemma Forall2_mapi (P : Y -> X -> Prop) xs :
    (forall i x, In x xs -> P (f i x) x) -> Forall2 P (mapi xs) xs.
  Proof. unfold mapi. generalize 0. induction xs; constructor; auto with datatypes. Qed.
End Mapi.

Lemma mapi_ext {X Y} (f g : nat -> X -> Y) xs :
  (forall i x, In x xs -> f i x = g i x) -> mapi f xs = mapi g xs.
Proof.
  unfold mapi. generalize 0. induction xs; simpl; intros; f_equal; auto.
Qed.
