(** C4.5's error-based pruning, with subtree raising.

    A raised subtree is pruned again on its new rows, so the result need not be a pruning of the
    input. It still has no more leaves, and is no deeper.

    Nothing is assumed of the rows, of how a split deals them, or of the estimate. A node stands
    for its test: counting its rows again changes no test, and is left out. *)

From Coq Require Import Lia.
From Puretree Require Export Cost.

Section Ebp.
  Context {A Rows : Type}.
  Variable deal : A -> nat -> Rows -> Rows.  (* The part of some rows that a child gets. *)
  Variables weight leaf_estimate : Rows -> Q.
  Variable allowance : Q.  (* A simpler tree is taken if it is worse by at most this. *)
  Variable slack : Q.  (* Weights this close are tied. *)
  Variable raising : bool.
  Implicit Types (a : A) (rows : Rows) (p t : tree A) (ps ts : list (tree A)).

  (** * The rule *)

  Fixpoint estimate rows t : Q :=
    match t with
    | Leaf _ => leaf_estimate rows
    | Split a ts => sum id (mapi (fun i => estimate (deal a i rows)) ts)
    end.

  (** The last of the children that get the most weight. *)
  Definition heaviest rows a ts : option (tree A) :=
    let weighed := mapi (fun i t => (weight (deal a i rows), t)) ts in
    let is_heaviest '(w, _) := forallb (fun '(other, _) => Qle_bool other (w + slack)) weighed in
    option_map snd (find is_heaviest (rev weighed)).

  Inductive verdict := Cut | Raise (child : tree A) | Stay.

  (** Judge a split whose children [ps] are pruned already. A leaf is not worth raising, for it
      would be the same as [Cut]. *)
  Definition judge rows a ps : verdict :=
    let will_do simpler other := Qle_bool simpler (other + allowance) in
    let as_leaf := leaf_estimate rows in
    let as_it_is := estimate rows (Split a ps) in
    match raising, heaviest rows a ps with
    | true, Some (Split _ _ as child) =>
        let if_raised := estimate rows child in
        if will_do as_leaf as_it_is && will_do as_leaf if_raised then Cut
        else if will_do if_raised as_it_is then Raise child
        else Stay
    | _, _ => if will_do as_leaf as_it_is then Cut else Stay
    end.

  (** One node's work, given [prune] for the trees below it. *)
  Definition visit (prune : Rows -> tree A -> tree A) rows t : tree A :=
    match t with
    | Leaf a => Leaf a
    | Split a ts =>
        let ps := mapi (fun i => prune (deal a i rows)) ts in
        match judge rows a ps with
        | Cut => Leaf a
        | Raise child => prune rows child
        | Stay => Split a ps
        end
    end.

  (** A pruned child is not a part of [t], so Coq needs a count of levels to see that this ends.
      [ebp_follows_the_rule] shows that the count never runs out. *)
  Fixpoint prune_levels (n : nat) rows t : tree A :=
    match n with O => t | S n => visit (prune_levels n) rows t end.

  Definition prune_ebp rows t : tree A := prune_levels (depth t) rows t.

  (** * What is raised is a child *)

  Lemma heaviest_is_a_child rows a ps p : heaviest rows a ps = Some p -> In p ps.
  Proof.
    unfold heaviest. destruct find eqn:E; inversion 1.
    apply find_some in E as [(i & t & Ht & ->)%in_rev%in_mapi _]. now apply nth_error_In in Ht.
  Qed.

  Lemma raised_is_a_child rows a ps p : judge rows a ps = Raise p -> raising = true /\ In p ps.
  Proof.
    unfold judge. destruct raising, (heaviest rows a ps) as [[|] |] eqn:E;
      repeat destruct (Qle_bool _ _); inversion 1; eauto using heaviest_is_a_child.
  Qed.

  Local Open Scope nat_scope.

  Lemma child_is_smaller a ts t :
    In t ts -> leaves t <= leaves (Split a ts) /\ depth t < depth (Split a ts).
  Proof. induction ts; simpl in *; [easy |]. intros [-> | ?%IHts]; lia. Qed.

  (** * It never grows *)

  Lemma levels_depth n : forall rows t, depth (prune_levels n rows t) <= depth t.
  Proof.
    induction n as [| n IH]; intros rows [a | a ts]; try reflexivity. cbn [prune_levels visit].
    set (ps := mapi _ ts).
    assert (depth (Split a ps) <= depth (Split a ts)).
    { assert (H : Forall2 (fun p t => depth p <= depth t) ps ts) by now apply Forall2_mapi.
      induction H; simpl in *; lia. }
    destruct judge eqn:E; [simpl; lia | | easy].
    apply raised_is_a_child in E as [_ [_ ?]%(child_is_smaller a)]. specialize (IH rows child). lia.
  Qed.

  Lemma levels_leaves n : forall rows t,
    min_arity 1 t ->
    min_arity 1 (prune_levels n rows t) /\ leaves (prune_levels n rows t) <= leaves t.
  Proof.
    induction n as [| n IH]; intros rows [a | a ts] Ht; try easy. cbn [prune_levels visit].
    set (ps := mapi _ ts).
    assert (Forall (min_arity 1) ps /\ length ps = length ts /\
            leaves (Split a ps) <= leaves (Split a ts)) as (Hps & Hlength & Hleaves).
    { assert (H : Forall2 (fun p t => min_arity 1 p /\ leaves p <= leaves t) ps ts)
        by (inversion Ht; apply Forall2_mapi; auto).
      clear Ht. induction H; simpl in *; [easy |]. rewrite Forall_cons_iff. intuition lia. }
    rewrite Forall_forall in Hps. destruct judge eqn:E.
    - split; [constructor | now apply leaves_pos].
    - apply raised_is_a_child in E as [_ Hin].
      destruct (IH rows child (Hps _ Hin)), (child_is_smaller a _ _ Hin). split; [easy | lia].
    - split; [| easy]. inversion Ht. constructor; [lia | easy].
  Qed.

  Theorem ebp_never_grows rows t : min_arity 1 t -> no_larger (prune_ebp rows t) t.
  Proof. split; [now apply levels_leaves | apply levels_depth]. Qed.

  Theorem ebp_without_raising_is_a_pruning rows t : raising = false -> pruning (prune_ebp rows t) t.
  Proof.
    intros Hoff. unfold prune_ebp. generalize (depth t) as n. intros n. revert rows t.
    induction n as [| n IH]; intros rows [a | a ts]; try apply pruning_refl. simpl.
    destruct judge eqn:E; [apply pruning_root | | constructor; now apply Forall2_mapi].
    apply raised_is_a_child in E as [? _]. congruence.
  Qed.

  (** * The count of levels is no part of the rule *)

  (** A visit prunes only trees that are less deep than its own. *)
  Lemma visit_ext (f g : Rows -> tree A -> tree A) rows t :
    (forall rows p, depth (g rows p) <= depth p) ->
    (forall rows p, depth p < depth t -> f rows p = g rows p) ->
    visit f rows t = visit g rows t.
  Proof.
    intros Hdepth Hsame. destruct t as [a | a ts]; [reflexivity |]. cbn [visit].
    rewrite (mapi_ext _ (fun i => g (deal a i rows)))
      by (intros; now apply Hsame, child_is_smaller).
    destruct judge eqn:E; try reflexivity. apply Hsame.
    apply raised_is_a_child in E as [_ (i & t & Ht%nth_error_In & ->)%in_mapi].
    eapply Nat.le_lt_trans; [apply Hdepth | now apply child_is_smaller].
  Qed.

  Lemma enough_levels n : forall m rows t,
    depth t <= n -> depth t <= m -> prune_levels n rows t = prune_levels m rows t.
  Proof.
    induction n as [| n IH]; intros [| m] rows t Hn Hm;
      [destruct t; simpl in *; reflexivity || lia .. |].
    apply visit_ext; [apply levels_depth |]. intros. apply IH; lia.
  Qed.

  Theorem ebp_follows_the_rule rows t : prune_ebp rows t = visit prune_ebp rows t.
  Proof.
    unfold prune_ebp at 1. rewrite (enough_levels _ (S (depth t))) by lia.
    apply visit_ext; intros; [apply levels_depth | apply enough_levels; lia].
  Qed.
End Ebp.
