(** Where raising one feature alone lowers a tree's value.

    For a value that should fall, negate [value]. A missing value is neither above nor below
    another, so the feature itself is known in both rows; any other may be missing. *)

From Coq Require Import Lia Lqa.
From Puretree Require Export Optimal Regions.

Section Reversals.
  Context {A : Type} (test_of : A -> test) (value : A -> Q).
  Variables (t : tree A) (f : nat) (where_ : box).

  (** * The claim *)

  (** Two rows of [where_] that differ in [f] alone, where [high] has the larger value. *)
  Definition raised (low high : row) : Prop :=
    inside low where_ /\ inside high where_ /\ (forall g, g <> f -> low g = high g) /\
    exists x y, low f = Some x /\ high f = Some y /\ (x < y)%Z.

  (** A blended row reaches no one leaf, so this says nothing of it. *)
  Definition monotone : Prop :=
    forall low high a b,
      raised low high -> leaf_of test_of low t = Some a -> leaf_of test_of high t = Some b ->
      value a <= value b.

  (** * The search *)

  Record reversal := { low_row : row; high_row : row; low_leaf : A; high_leaf : A }.

  Definition exceeds (x : Z) : test :=
    {| feature := f; by_rule := Threshold x 0 1; missing := None |}.

  (** Hold the other features within a leaf's [region], and let [f] rise from [x]. *)
  Definition falls_from (a : A) (region : box) (x : Z) : list reversal :=
    match narrow (update region f (where_ f)) (exceeds x) (is_child 1) with
    | None => []
    | Some above =>
        map (fun '(b, part) => Build_reversal (update (witness part) f (Some x)) (witness part) a b)
          (filter (fun '(b, _) => negb (Qle_bool (value a) (value b))) (regions test_of t above))
    end.

  (** The lowest value of each range. *)
  Definition starts : cells -> list Z :=
    flat_map (fun p => match p with Range x y => if (x <=? y)%Z then [x] else [] | _ => [] end).

  Definition reversals : list reversal :=
    flat_map (fun '(a, region) => flat_map (falls_from a region) (starts (region f)))
      (regions test_of t where_).

  Lemma starts_sound s x : In x (starts s) -> member (Some x) s.
  Proof.
    intros ([| low high] & Hp & Hx)%in_flat_map; [easy |]. exists (Range low high).
    destruct (low <=? high)%Z eqn:?; simpl in *; split; easy || lia.
  Qed.

  Lemma starts_complete s y : member (Some y) s -> exists x, In x (starts s) /\ (x <= y)%Z.
  Proof.
    intros ([| low high] & Hp & Hy); [easy |]. simpl in Hy. exists low. split; [| lia].
    apply in_flat_map. exists (Range low high).
    replace (low <=? high)%Z with true by lia. simpl. auto.
  Qed.

  Lemma exceeds_spec x c :
    is_child 1 (branch (exceeds x) c) = true <-> exists y, c = Some y /\ (x < y)%Z.
  Proof.
    destruct c as [y |]; simpl; [case Z.leb_spec |]; split; eauto; try easy;
      intros (? & [= <-] & ?); lia.
  Qed.

  (** * Every reversal is real, and none is missed *)

  Definition is_real (v : reversal) : Prop :=
    raised (low_row v) (high_row v) /\
    leaf_of test_of (low_row v) t = Some (low_leaf v) /\
    leaf_of test_of (high_row v) t = Some (high_leaf v) /\
    value (high_leaf v) < value (low_leaf v).

  Theorem reversals_are_real v : inhabited where_ -> In v reversals -> is_real v.
  Proof.
    intros Hwhere ([a region] & Ha & (x & Hx%starts_sound & Hv)%in_flat_map)%in_flat_map.
    unfold falls_from in Hv. destruct narrow as [above |] eqn:Hnarrow; [| easy].
    apply in_map_iff in Hv as ([b part] & <- & [Hb Hfalls]%filter_In).
    apply regions_sound in Ha as [Hregion Ha], Hb as [Hpart Hb].
    apply narrow_sound in Hnarrow as [Habove Hnarrow].
    set (high := witness part). set (low := update high f (Some x)).
    destruct (Hregion Hwhere) as [r Hr], (Ha r Hr) as [Hr' _].
    assert (Hhigh : inside high part).
    { apply witness_inside, Hpart, Habove. eexists. apply inside_both_updated;
      [apply Hr | apply Hr']. }
    apply Hb in Hhigh as [[[Hf Hothers]%inside_update (y & Hy & Hxy)%exceeds_spec]%Hnarrow Hhigh].
    assert (Hlow : inside low region).
    { intros g. unfold low, update. case Nat.eqb_spec; [now intros -> | auto]. }
    apply Ha in Hlow as [Hlow ?]. repeat split; simpl; auto.
    - intros g. specialize (Hlow g). revert Hlow. unfold low, update.
      case Nat.eqb_spec; [now intros -> | easy].
    - apply update_other.
    - exists x, y. unfold low. now rewrite update_same.
    - revert Hfalls. now case Qle_bool_spec.
  Qed.

  Theorem reversals_miss_nothing v :
    is_real v -> exists w, In w reversals /\ low_leaf w = low_leaf v /\ high_leaf w = high_leaf v.
  Proof.
    destruct v as [low high a b].
    intros ((Hlow & Hhigh & Hsame & x & y & Hx & Hy & Hxy) & Ha & Hb & Hfalls). simpl in *.
    destruct (regions_complete _ _ _ _ _ Hlow Ha) as (region & Hregion & Hinside).
    destruct (starts_complete (region f) x) as (start & Hstart & ?); [now rewrite <- Hx |].
    destruct (narrow_complete (update region f (where_ f)) (exceeds start) (is_child 1) high)
      as (above & Hnarrow & Habove).
    { apply inside_update. split; [easy |]. intros g ?. now rewrite <- Hsame. }
    { apply exceeds_spec. exists y. split; [easy | lia]. }
    destruct (regions_complete _ _ _ _ _ Habove Hb) as (part & Hpart & _).
    exists (Build_reversal (update (witness part) f (Some start)) (witness part) a b).
    split; [| easy]. apply in_flat_map. exists (a, region). split; [easy |].
    apply in_flat_map. exists start. split; [easy |]. unfold falls_from. rewrite Hnarrow.
    apply in_map_iff. exists (b, part). rewrite filter_In.
    case Qle_bool_spec; [lra | easy].
  Qed.

  Theorem reversals_empty_iff_monotone : inhabited where_ -> reversals = [] <-> monotone.
  Proof.
    intros Hwhere. split.
    - intros Hempty low high a b Hraised Ha Hb. apply Qnot_lt_le. intros Hfalls.
      destruct (reversals_miss_nothing (Build_reversal low high a b)) as (w & Hw & _); [easy |].
      now rewrite Hempty in Hw.
    - intros Hmonotone. pose proof reversals_are_real as Hreal.
      destruct reversals as [| v rest]; [easy |].
      destruct (Hreal v Hwhere) as (Hraised & Ha & Hb & Hfalls); [now left |].
      specialize (Hmonotone _ _ _ _ Hraised Ha Hb). lra.
  Qed.
End Reversals.
