(** Sets of rows, and how a tree divides them. *)

From Coq Require Import Lia.
From Puretree Require Export Routing.

(** * Sets of cells *)

Inductive piece := Missing | Range (low high : Z).
Definition cells : Type := list piece.

Definition holds (p : piece) (c : cell) : bool :=
  match p, c with
  | Missing, None => true
  | Range low high, Some x => (low <=? x)%Z && (x <=? high)%Z
  | _, _ => false
  end.

Definition member (c : cell) (s : cells) : Prop := exists p, In p s /\ holds p c = true.

Definition first (p : piece) : cell := match p with Missing => None | Range low _ => Some low end.

Lemma holds_first p c : holds p c = true -> holds p (first p) = true.
Proof. destruct p, c; simpl; lia. Qed.

(** A member of [s], if it has one. *)
Definition pick (s : cells) : option cell :=
  option_map first (find (fun p => holds p (first p)) s).

Lemma pick_spec s : match pick s with Some c => member c s | None => forall c, ~ member c s end.
Proof.
  unfold pick. destruct find as [p |] eqn:E; simpl.
  - exists p. now apply find_some in E.
  - intros c (p & Hp & ?%holds_first). apply (find_none _ _ E) in Hp. congruence.
Qed.

(** * The cells that take a branch

    Cut the ranges wherever the test may change its mind. Then one cell speaks for each piece. *)

Definition cuts (q : test) : list Z :=
  match by_rule q with
  | Threshold cut _ _ => [cut]
  | Levels branches => flat_map (fun '(level, _) => [level - 1; level]%Z) branches
  end.

Definition same_side (c d : cell) (cut : Z) : Prop :=
  option_map (fun x => (x <=? cut)%Z) c = option_map (fun x => (x <=? cut)%Z) d.

Lemma same_branch q x y :
  Forall (same_side (Some x) (Some y)) (cuts q) -> branch q (Some x) = branch q (Some y).
Proof.
  unfold cuts, branch, same_side. destruct (by_rule q) as [cut | branches]; simpl.
  - now intros [= ->]%Forall_inv.
  - induction branches as [| [level i] branches IH]; simpl; [easy |].
    intros [[= Hbelow] [[= Hat] Hrest]%Forall_cons_iff]%Forall_cons_iff.
    replace (y =? level)%Z with (x =? level)%Z by lia. destruct (x =? level)%Z; auto.
Qed.

Definition cut_piece (cut : Z) (p : piece) : cells :=
  match p with
  | Range low high =>
      if (low <=? cut)%Z && (cut <? high)%Z then [Range low cut; Range (cut + 1) high] else [p]
  | Missing => [p]
  end.

Lemma cut_piece_covers cut p c : member c (cut_piece cut p) <-> holds p c = true.
Proof.
  unfold member. rewrite <- existsb_exists.
  destruct p; simpl; [| destruct (_ && (cut <? _)%Z) eqn:?]; destruct c; simpl; lia.
Qed.

Lemma cut_piece_separates cut p part c d :
  In part (cut_piece cut p) -> holds part c = true -> holds part d = true -> same_side c d cut.
Proof.
  unfold same_side. destruct p; simpl; [| destruct (_ && _) eqn:?]; simpl; intuition subst;
    destruct c, d; simpl in *; try easy; f_equal; lia.
Qed.

Definition cut_all (s : cells) : list Z -> cells :=
  fold_right (fun cut => flat_map (cut_piece cut)) s.

Lemma cut_all_covers s ks c : member c (cut_all s ks) <-> member c s.
Proof.
  induction ks as [| k ks IH]; simpl; [easy |]. rewrite <- IH. split.
  - intros (part & (p & ? & ?)%in_flat_map & ?). exists p.
    rewrite <- (cut_piece_covers k). unfold member. eauto.
  - intros (p & ? & (part & ? & ?)%(cut_piece_covers k)). exists part. rewrite in_flat_map. eauto.
Qed.

Lemma cut_all_separates s ks c d : forall part,
  In part (cut_all s ks) -> holds part c = true -> holds part d = true -> Forall (same_side c d) ks.
Proof.
  induction ks as [| k ks IH]; simpl; [constructor |].
  intros part (p & Hp & Hpart)%in_flat_map Hc Hd. constructor.
  - eapply cut_piece_separates; eassumption.
  - apply (IH p Hp); apply (cut_piece_covers k); now exists part.
Qed.

(** The cells of [s] whose branch is [wanted]. *)
Definition taking (q : test) (wanted : option nat -> bool) (s : cells) : cells :=
  filter (fun p => wanted (branch q (first p))) (cut_all s (cuts q)).

Lemma taking_spec q wanted s c :
  member c (taking q wanted s) <-> member c s /\ wanted (branch q c) = true.
Proof.
  assert (Hfirst : forall p,
    In p (cut_all s (cuts q)) -> holds p c = true -> branch q (first p) = branch q c).
  { intros p Hp Hc. pose proof (cut_all_separates _ _ _ _ _ Hp (holds_first _ _ Hc) Hc).
    destruct p, c; try easy. now apply same_branch. }
  rewrite <- (cut_all_covers s (cuts q)). split.
  - intros (p & [Hp ?]%filter_In & Hc). split; [now exists p | now rewrite <- (Hfirst p)].
  - intros [(p & Hp & Hc) ?]. exists p. unfold taking. now rewrite filter_In, Hfirst.
Qed.

Definition is_child (i : nat) (taken : option nat) : bool :=
  match taken with Some j => j =? i | None => false end.

Lemma is_child_spec i taken : is_child i taken = true <-> taken = Some i.
Proof. destruct taken; simpl; [rewrite Nat.eqb_eq |]; split; congruence. Qed.

(** * Boxes *)

Definition box : Type := nat -> cells.
Definition inside (r : row) (b : box) : Prop := forall f, member (r f) (b f).
Definition inhabited (b : box) : Prop := exists r, inside r b.

(** A row or a box, with one feature changed. *)
Definition update {X} (old : nat -> X) (f : nat) (x : X) : nat -> X :=
  fun g => if g =? f then x else old g.

Lemma update_same {X} (old : nat -> X) f x : update old f x f = x.
Proof. unfold update. now rewrite Nat.eqb_refl. Qed.

Lemma update_other {X} (old : nat -> X) f x g : g <> f -> update old f x g = old g.
Proof. unfold update. now case Nat.eqb_spec. Qed.

Lemma inside_update r b f s :
  inside r (update b f s) <-> member (r f) s /\ forall g, g <> f -> member (r g) (b g).
Proof.
  split.
  - intros H. split; [| intros g ?]; [specialize (H f) | specialize (H g)].
    + now rewrite update_same in H.
    + now rewrite update_other in H.
  - intros [] g. unfold update. case Nat.eqb_spec; [now intros -> | auto].
Qed.

Lemma inside_both_updated r b f c s :
  inside r b -> member c s -> inside (update r f c) (update b f s).
Proof. intros ? ? g. unfold update. now destruct (g =? f). Qed.

Definition witness (b : box) : row := fun f => match pick (b f) with Some c => c | None => None end.

Lemma witness_inside b : inhabited b -> inside (witness b) b.
Proof.
  intros [r Hr] f. unfold witness. pose proof (pick_spec (b f)) as H.
  destruct pick; [easy | now destruct (H (r f))].
Qed.

(** The part of [b] whose branch is [wanted], unless that is empty. *)
Definition narrow (b : box) (q : test) (wanted : option nat -> bool) : option box :=
  let s := taking q wanted (b (feature q)) in
  if pick s then Some (update b (feature q) s) else None.

Lemma narrow_sound b q wanted part :
  narrow b q wanted = Some part ->
  (inhabited b -> inhabited part) /\
  forall r, inside r part -> inside r b /\ wanted (branch q (r (feature q))) = true.
Proof.
  unfold narrow. pose proof (pick_spec (taking q wanted (b (feature q)))).
  destruct pick as [c |]; intros [= <-]. split.
  - intros [r ?]. eexists. apply inside_both_updated; eassumption.
  - intros r [[]%taking_spec ?]%inside_update. split; [| easy].
    intros f. destruct (Nat.eq_dec f (feature q)) as [-> |]; auto.
Qed.

Lemma narrow_complete b q wanted r :
  inside r b -> wanted (branch q (r (feature q))) = true ->
  exists part, narrow b q wanted = Some part /\ inside r part.
Proof.
  intros Hr Hi. unfold narrow. set (s := taking _ _ _).
  assert (Hs : member (r (feature q)) s) by now apply taking_spec.
  pose proof (pick_spec s) as H. destruct pick; [| now apply H in Hs].
  eexists. now split; [| apply inside_update].
Qed.

(** * A tree divides a box among its leaves *)

Section Regions.
  Context {A : Type} (test_of : A -> test).

  Fixpoint regions (t : tree A) (b : box) : list (A * box) :=
    match t with
    | Leaf a => [(a, b)]
    | Split a ts =>
        let below i child :=
          match narrow b (test_of a) (is_child i) with
          | Some part => regions child part
          | None => []
          end in
        concat (mapi below ts)
    end.

  Theorem regions_sound t leaf region : forall b,
    In (leaf, region) (regions t b) ->
    (inhabited b -> inhabited region) /\
    forall r, inside r region -> inside r b /\ leaf_of test_of r t = Some leaf.
  Proof.
    induction t as [a | a ts IH]; intros b; [now intros [[= <- <-] | []] |].
    intros (? & (i & t & Ht & ->)%in_mapi & Hin)%in_concat.
    destruct narrow as [part |] eqn:E; [| easy]. apply narrow_sound in E as [? Hpart].
    apply IH in Hin as [? Hregion]; [| eapply nth_error_In, Ht]. split; [auto |].
    intros r [[? ?%is_child_spec]%Hpart ?]%Hregion. rewrite leaf_of_split. eauto 6.
  Qed.

  Theorem regions_complete t leaf r : forall b,
    inside r b -> leaf_of test_of r t = Some leaf ->
    exists region, In (leaf, region) (regions t b) /\ inside r region.
  Proof.
    induction t as [a | a ts IH]; intros b Hr; [intros [= <-]; simpl; eauto |].
    intros (i & t & Hi%is_child_spec & Ht & Hleaf)%leaf_of_split.
    destruct (narrow_complete _ _ _ _ Hr Hi) as (part & E & Hpart).
    destruct (IH t (nth_error_In _ _ Ht) part Hpart Hleaf) as (region & Hin & ?).
    exists region. split; [| easy]. apply in_concat. exists (regions t part).
    split; [| easy]. apply in_mapi. exists i, t. now rewrite E.
  Qed.
End Regions.
