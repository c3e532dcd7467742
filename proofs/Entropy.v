(** Entropy and information gain over the reals. Both bounds come from Gibbs' inequality. *)

From Coq Require Import List Reals Lra.
Import ListNotations.

Local Open Scope R_scope.

(** * Finite sums *)

Fixpoint Rsum {X} (xs : list X) (f : X -> R) : R :=
  match xs with [] => 0 | x :: rest => f x + Rsum rest f end.

Notation "'sum' x 'in' xs , e" := (Rsum xs (fun x => e))
  (at level 45, x name, xs at level 9, e at level 45).

Section Sums.
  Context {X : Type}.
  Implicit Types (xs : list X) (f g : X -> R).

  Lemma sum_le xs f g : (forall x, In x xs -> f x <= g x) -> Rsum xs f <= Rsum xs g.
  Proof. induction xs; simpl; intros H; [lra | apply Rplus_le_compat; auto]. Qed.

  Lemma sum_eq xs f g : (forall x, In x xs -> f x = g x) -> Rsum xs f = Rsum xs g.
  Proof. induction xs; simpl; intros H; f_equal; auto. Qed.

  Lemma sum_const xs k : sum _ in xs, k = INR (length xs) * k.
  Proof. induction xs; cbn [Rsum length]; [simpl | rewrite S_INR]; lra. Qed.

  Lemma sum_plus xs f g : sum x in xs, (f x + g x) = Rsum xs f + Rsum xs g.
  Proof. induction xs; simpl; lra. Qed.

  Lemma sum_scale xs f k : sum x in xs, f x * k = Rsum xs f * k.
  Proof. induction xs; simpl; lra. Qed.

  Lemma sum_nonneg xs f : (forall x, In x xs -> 0 <= f x) -> 0 <= Rsum xs f.
  Proof. intros H%sum_le. rewrite sum_const in H. lra. Qed.

  Lemma term_le_sum xs f x : (forall x, In x xs -> 0 <= f x) -> In x xs -> f x <= Rsum xs f.
  Proof.
    induction xs as [| y xs IH]; simpl; intros H Hin; [easy |].
    assert (0 <= f y /\ 0 <= Rsum xs f) by auto using sum_nonneg.
    destruct Hin as [-> | Hin%IH]; auto; lra.
  Qed.
End Sums.

Lemma sum_swap {X Y} (xs : list X) (ys : list Y) f :
  sum x in xs, sum y in ys, f x y = sum y in ys, sum x in xs, f x y.
Proof.
  induction xs as [| x xs IH]; simpl; [rewrite sum_const; lra |]. now rewrite sum_plus, IH.
Qed.

(** * Logarithms *)

Lemma ln_le_pred x : 0 < x -> ln x <= x - 1.
Proof. intros Hx. pose proof (exp_ineq1_le (ln x)) as H. rewrite exp_ln in H; lra. Qed.

Lemma inv_ln_pos base : 1 < base -> 0 < / ln base.
Proof. intros H. apply Rinv_0_lt_compat. rewrite <- ln_1. apply ln_increasing; lra. Qed.

Lemma gibbs_term p q :
  0 <= p -> 0 <= q -> (0 < p -> 0 < q) -> p * - ln p + p <= p * - ln q + q.
Proof.
  intros [Hp | <-] Hq0 Hq; [| lra]. specialize (Hq Hp).
  pose proof (ln_le_pred (q * / p) (Rdiv_lt_0_compat _ _ Hq Hp)) as H.
  rewrite ln_mult, ln_Rinv in H by auto using Rinv_0_lt_compat.
  assert (p * (q * / p) = q) by (field; lra). nra.
Qed.

(** * Entropy

    A class of weight 0 adds 0 times a logarithm, which is the usual 0 log 0 = 0. If all weights
    are 0, so are all shares, and the entropy. Neither rests on a value for [ln 0] or [/ 0]. *)

Section Entropy.
  Context {Class : Type} (classes : list Class).
  Implicit Types (w q : Class -> R).

  Definition weights w : Prop := forall c, In c classes -> 0 <= w c.
  Definition weight w : R := sum c in classes, w c.
  Definition share w c : R := w c / weight w.

  Definition nats w : R := sum c in classes, share w c * - ln (share w c).
  Definition entropy (base : R) w : R := nats w / ln base.

  Lemma weight_nonneg w : weights w -> 0 <= weight w.
  Proof. apply sum_nonneg. Qed.

  Lemma share_spec w c :
    weights w -> In c classes -> 0 <= share w c <= 1 /\ share w c * weight w = w c.
  Proof.
    intros Hw Hc. assert (0 <= w c <= weight w) as [[Hpos | Hzero] Hle]
      by (split; [auto | now apply (term_le_sum classes w)]).
    - assert (share w c * weight w = w c) by (unfold share; field; lra). nra.
    - unfold share. rewrite <- Hzero. lra.
  Qed.

  Lemma shares_sum_to_one w : 0 < weight w -> sum c in classes, share w c = 1.
  Proof. intros H. unfold share, Rdiv. rewrite sum_scale. now apply Rinv_r, Rgt_not_eq. Qed.

  Lemma nats_nonneg w : weights w -> 0 <= nats w.
  Proof.
    intros Hw. apply sum_nonneg. intros c Hc.
    destruct (share_spec w c Hw Hc) as [[[Hpos | <-] ?] _]; [| lra].
    pose proof (ln_le_pred _ Hpos). nra.
  Qed.

  Lemma nats_of_nothing w : weights w -> weight w = 0 -> nats w = 0.
  Proof.
    intros Hw Hzero. unfold nats. rewrite (sum_eq _ _ (fun _ => 0)), sum_const; [lra |].
    intros c Hc. destruct (share_spec w c Hw Hc) as [_ E].
    unfold share at 1. rewrite <- E, Hzero. lra.
  Qed.

  (** Coding with any other distribution [q] takes at least as long. *)
  Lemma gibbs w q :
    weights w -> 0 < weight w -> weights q -> weight q = 1 ->
    (forall c, In c classes -> 0 < w c -> 0 < q c) ->
    nats w <= sum c in classes, share w c * - ln (q c).
  Proof.
    intros Hw Hpos Hq Hone Hsupport.
    assert (H : sum c in classes, (share w c * - ln (share w c) + share w c)
                <= sum c in classes, (share w c * - ln (q c) + q c)).
    { apply sum_le. intros c Hc. destruct (share_spec w c Hw Hc).
      apply gibbs_term; [lra | auto |]. intros. apply Hsupport; [assumption | nra]. }
    rewrite !sum_plus, shares_sum_to_one in H by assumption.
    change (Rsum classes q) with (weight q) in H. unfold nats. lra.
  Qed.

  Lemma nats_le_ln_n w : classes <> [] -> weights w -> nats w <= ln (INR (length classes)).
  Proof.
    intros Hsome Hw. set (n := INR (length classes)).
    assert (Hn : 1 <= n) by (apply (le_INR 1); destruct classes; simpl; now auto with arith).
    assert (Hinv : 0 < / n) by (apply Rinv_0_lt_compat; lra).
    destruct (weight_nonneg w Hw) as [Hpos | Hzero].
    - eapply Rle_trans; [apply (gibbs w (fun _ => / n)); auto |].
      + intros c _. lra.
      + unfold weight. rewrite sum_const. fold n. field. lra.
      + rewrite sum_scale, (shares_sum_to_one w Hpos : Rsum _ (share w) = 1), ln_Rinv; lra.
    - rewrite nats_of_nothing by auto. pose proof (ln_le_pred _ Hinv) as H.
      rewrite ln_Rinv in H by lra. assert (n * / n = 1) by (field; lra). nra.
  Qed.

  Theorem entropy_nonneg base w : 1 < base -> weights w -> 0 <= entropy base w.
  Proof. intros Hbase%inv_ln_pos Hw%nats_nonneg. unfold entropy. nra. Qed.

  Theorem entropy_le_log_n base w :
    1 < base -> classes <> [] -> weights w -> entropy base w <= Rlog base (INR (length classes)).
  Proof.
    intros Hbase%inv_ln_pos Hsome Hw%nats_le_ln_n; [| assumption]. unfold entropy, Rlog. nra.
  Qed.

  (** * Information gain *)

  Section Gain.
    (** [table b c] is the weight of class [c] that goes down branch [b]. *)
    Context {Branch : Type} (branches : list Branch) (table : Branch -> Class -> R).
    Context (Htable : forall b, In b branches -> weights (table b)).

    Definition parent (c : Class) : R := sum b in branches, table b c.

    Definition conditional_entropy (base : R) : R :=
      sum b in branches, weight (table b) / weight parent * entropy base (table b).

    Definition gain (base : R) : R := entropy base parent - conditional_entropy base.

    Lemma parent_weights : weights parent.
    Proof. intros c Hc. apply sum_nonneg. intros b Hb. now apply Htable. Qed.

    Lemma branch_le_parent b c : In b branches -> In c classes -> table b c <= parent c.
    Proof.
      intros Hb Hc. apply (term_le_sum branches (fun b => table b c)); [| exact Hb].
      intros. now apply Htable.
    Qed.

    Lemma branch_weight b : In b branches -> 0 <= weight (table b) <= weight parent.
    Proof. split; [auto using weight_nonneg | apply sum_le; auto using branch_le_parent]. Qed.

    (** Gibbs' inequality for one branch, coded with the parent's distribution. *)
    Lemma branch_gibbs b :
      In b branches ->
      weight (table b) * nats (table b) <= sum c in classes, table b c * - ln (share parent c).
    Proof.
      intros Hb. pose proof (Htable b Hb) as Hw.
      rewrite (sum_eq _ _ (fun c => share (table b) c * - ln (share parent c) * weight (table b)))
        by (intros c Hc; destruct (share_spec _ c Hw Hc) as [_ <-]; ring).
      rewrite sum_scale, Rmult_comm.
      destruct (branch_weight b Hb) as [[Hpos | <-] Hle]; [| lra].
      apply Rmult_le_compat_r; [lra |]. apply gibbs; auto.
      - intros c Hc. now apply share_spec; [apply parent_weights |].
      - apply shares_sum_to_one. lra.
      - intros c Hc Hbc. pose proof (branch_le_parent b c Hb Hc). apply Rdiv_lt_0_compat; lra.
    Qed.

    Lemma splitting_saves_nats :
      sum b in branches, weight (table b) * nats (table b) <= nats parent * weight parent.
    Proof.
      eapply Rle_trans; [apply sum_le, branch_gibbs |].
      rewrite sum_swap. unfold nats. rewrite <- sum_scale. apply sum_le. intros c Hc.
      rewrite sum_scale. fold (parent c).
      destruct (share_spec parent c parent_weights Hc) as [_ <-]. lra.
    Qed.

    Theorem gain_nonneg base : 1 < base -> 0 <= gain base.
    Proof.
      intros Hbase. unfold gain, conditional_entropy.
      destruct (weight_nonneg parent parent_weights) as [Hpos | Hzero].
      - rewrite (sum_eq _ _
                   (fun b => weight (table b) * nats (table b) * / weight parent * / ln base))
          by (intros; unfold entropy, Rdiv; ring).
        rewrite 2 sum_scale. apply Rge_le, Rge_minus, Rle_ge, Rmult_le_compat_r.
        + now apply Rlt_le, inv_ln_pos.
        + apply (Rmult_le_reg_r _ _ _ Hpos). rewrite Rmult_assoc, Rinv_l, Rmult_1_r by lra.
          exact splitting_saves_nats.
      - rewrite (sum_eq _ _ (fun _ => 0)), sum_const.
        + pose proof (entropy_nonneg base parent Hbase parent_weights). lra.
        + intros b Hb%branch_weight. replace (weight (table b)) with 0; lra.
    Qed.

    Theorem gain_le_entropy base : 1 < base -> gain base <= entropy base parent.
    Proof.
      intros Hbase. enough (0 <= conditional_entropy base) by (unfold gain; lra).
      apply sum_nonneg. intros b Hb. apply Rmult_le_pos; [| auto using entropy_nonneg].
      destruct (branch_weight b Hb) as [[Hpos | <-] ?]; [| lra].
      apply Rlt_le, Rdiv_lt_0_compat; lra.
    Qed.
  End Gain.
End Entropy.

(** The upper bound is reached, and the unit is the bit. *)
Example a_fair_coin_is_one_bit : entropy [true; false] 2 (fun _ => 1) = 1.
Proof.
  unfold entropy, nats, share, weight. simpl. replace (1 / (1 + (1 + 0))) with (/ 2) by lra.
  rewrite ln_Rinv by lra. pose proof ln_lt_2. field. lra.
Qed.
