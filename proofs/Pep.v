(** Pessimistic error pruning, with no square root.

    A subtree of weight N with m leaves is charged E = its leaves' errors + m/2. It is cut if
    its root's errors + 1/2 <= E + SE, where SE = sqrt (E (N - E) / N). *)

From Coq Require Lqa.
From Coq Require Import Reals Qreals Lra.
From Puretree Require Export Cost.

Local Open Scope Q_scope.

(** Empty leaves can push E above N. SE is then 0. *)
Definition variance (E N : Q) : Q := if Qle_bool E N then E * (N - E) / N else 0.

(** Squaring keeps the order only if the excess is not negative, hence the first test. *)
Definition within_one_se (as_leaf E N : Q) : bool :=
  let excess := as_leaf - E in
  Qle_bool excess 0 || Qle_bool (excess * excess) (variance E N).

(** * The squared test is the textbook's *)

Definition standard_error (E N : R) : R := if Rle_dec E N then sqrt (E * (N - E) / N) else 0%R.

Lemma le_sqrt_iff (x v : R) : (0 <= v -> x <= sqrt v <-> x <= 0 \/ x * x <= v)%R.
Proof.
  intros Hv. pose proof (sqrt_pos v). pose proof (sqrt_sqrt v Hv). split; [| intros []]; nra.
Qed.

Lemma Qle_bool_Rle x y : Qle_bool x y = true <-> (Q2R x <= Q2R y)%R.
Proof. rewrite Qle_bool_iff. split; [apply Qle_Rle | apply Rle_Qle]. Qed.

Lemma variance_spec E N :
  0 < E ->
  (0 <= Q2R (variance E N) /\ standard_error (Q2R E) (Q2R N) = sqrt (Q2R (variance E N)))%R.
Proof.
  intros HE%Qlt_Rlt. rewrite RMicromega.Q2R_0 in HE. unfold variance, standard_error.
  destruct Rle_dec as [Hle | Hgt].
  - assert (HN : ~ N == 0) by (intros HN%Qeq_eqR; lra).
    rewrite (proj2 (Qle_bool_Rle E N) Hle), Q2R_div, Q2R_mult, Q2R_minus by exact HN.
    split; [| reflexivity]. apply Rle_mult_inv_pos; nra.
  - destruct Qle_bool eqn:Hle; [now apply Qle_bool_Rle in Hle |].
    rewrite RMicromega.Q2R_0, sqrt_0. lra.
Qed.

(** With 0 < E the guard also keeps N away from 0, so neither side divides by it. *)
Theorem squared_test_is_textbook as_leaf E N :
  0 < E ->
  within_one_se as_leaf E N = true <->
  (Q2R as_leaf <= Q2R E + standard_error (Q2R E) (Q2R N))%R.
Proof.
  intros HE. destruct (variance_spec E N HE) as [Hv ->]. unfold within_one_se.
  rewrite Bool.orb_true_iff, !Qle_bool_Rle, Q2R_mult, Q2R_minus, RMicromega.Q2R_0.
  rewrite <- le_sqrt_iff by exact Hv. lra.
Qed.

(** * The pruner *)

Section Pep.
  Context {A : Type} (weight errors : A -> Q).
  Implicit Types (t : tree A).

  Definition corrected_errors t : Q := total errors t + leavesQ t * (1 # 2).

  Definition pep_cuts t : bool :=
    within_one_se (errors (summary t) + (1 # 2)) (corrected_errors t) (weight (summary t)).

  Fixpoint prune_pep t : tree A :=
    match t with
    | Leaf a => Leaf a
    | Split a ts => if pep_cuts t then Leaf a else Split a (map prune_pep ts)
    end.

  Theorem pep_is_a_pruning t : pruning (prune_pep t) t.
  Proof. induction t; cbn [prune_pep]; [| destruct pep_cuts]; auto with pruning. Qed.

  Corollary pep_never_grows t : min_arity 1 t -> no_larger (prune_pep t) t.
  Proof. apply pruning_no_larger, pep_is_a_pruning. Qed.

  (** The half error of each leaf keeps E positive, so the equivalence applies to real trees. *)
  Theorem pep_cuts_by_the_textbook t :
    min_arity 1 t -> 0 <= total errors t ->
    let E := Q2R (corrected_errors t) in
    let N := Q2R (weight (summary t)) in
    pep_cuts t = true <-> (Q2R (errors (summary t)) + 1 / 2 <= E + standard_error E N)%R.
  Proof.
    intros Harity Herrors E N. unfold pep_cuts. rewrite squared_test_is_textbook.
    - rewrite Q2R_plus. fold E N. lra.
    - assert (1 <= leavesQ t) by now apply (leavesQ_ge 1), leaves_pos.
      unfold corrected_errors. Lqa.lra.
  Qed.
End Pep.

(** Summaries are (weight, errors). E = 6.5 and SE is about 1.96, so the line falls between 7
    errors at the root and 8. *)
Example one_standard_error_decides :
  let t root_errors := Split (16, root_errors) [Leaf (6, 2); Leaf (5, 2); Leaf (5, 1)] in
  prune_pep fst snd (t 7) = Leaf (16, 7) /\ prune_pep fst snd (t 8) = t 8.
Proof. now split. Qed.
