(** The weakest-link algorithm lists the prunings at every alpha, and only those. *)

From Coq Require Import Lia Lqa Sorted.
From Puretree Require Export Ccp.

Fixpoint minimum (xs : list Q) : option Q :=
  match xs with
  | [] => None
  | x :: rest =>
      match minimum rest with
      | None => Some x
      | Some y => Some (if Qle_bool x y then x else y)
      end
  end.

Lemma minimum_spec xs :
  match minimum xs with
  | None => xs = []
  | Some m => In m xs /\ forall x, In x xs -> m <= x
  end.
Proof.
  induction xs as [| x xs IH]; simpl; [reflexivity |]. destruct (minimum xs) as [m |].
  - destruct IH as [Hin Hleast].
    destruct (Qle_bool_spec x m); (split; [auto |]); intros y [<- | Hy%Hleast]; lra.
  - subst. split; [auto |]. intros y [<- | []]. lra.
Qed.

Section WeakestLink.
  Context {A : Type} (risk : A -> Q).
  Implicit Types (alpha beta : Q) (t : tree A).

  (** * The algorithm *)

  (** g(t): the risk that a split saves for each leaf that it adds. *)
  Definition link t : Q := (risk (summary t) - total risk t) / (leavesQ t - 1).

  Fixpoint links t : list Q :=
    match t with Leaf _ => [] | Split _ ts => link t :: flat_map links ts end.

  (** Cuts together all the splits whose link, measured before any cut, equals [g]. *)
  Fixpoint cut_links (g : Q) t : tree A :=
    match t with
    | Leaf a => Leaf a
    | Split a ts => if Qeq_bool (link t) g then Leaf a else Split a (map (cut_links g) ts)
    end.

  Record step := Step { step_alpha : Q; step_tree : tree A }.

  (** [fuel] shows Coq that the loop ends. [sequence_ends_at_the_root] shows that it suffices. *)
  Fixpoint steps_from (fuel : nat) alpha t : list step :=
    Step alpha t ::
    match fuel, minimum (links t) with
    | S fuel, Some g => steps_from fuel g (cut_links g t)
    | _, _ => []
    end.

  Definition ccp_sequence t : list step :=
    let start := prune_ccp risk 0 t in steps_from (leaves start) 0 start.

  (** * One cut

      A split's link is the alpha at which it costs the same as a leaf in its place. *)

  Lemma link_compare alpha a ts :
    let t := Split a ts in
    min_arity 2 t ->
    (alpha < link t <-> cost_complexity risk alpha t < risk a + alpha) /\
    (alpha <= link t <-> cost_complexity risk alpha t <= risk a + alpha).
  Proof.
    intros t Harity. assert (2 <= leavesQ t) by now apply (leavesQ_ge 2), split_has_two_leaves.
    assert (link t * (leavesQ t - 1) == risk a - total risk t)
      by (unfold link; change (summary t) with a; field; lra).
    unfold cost_complexity. repeat split; nra.
  Qed.

  Lemma links_child a ts t g : In t ts -> In g (links t) -> In g (links (Split a ts)).
  Proof. right. apply in_flat_map. eauto. Qed.

  Lemma links_of_ccp alpha t g :
    min_arity 2 t -> In g (links (prune_ccp risk alpha t)) -> alpha < g.
  Proof.
    induction t as [a | a ts IH]; intros Harity; [easy |].
    pose proof (pruning_min_arity _ _ _ (ccp_is_a_pruning risk alpha _) Harity) as Hpruned.
    destruct (prune_ccp_split risk alpha a ts) as [[_ ->] | [Hkept E]]; [easy |].
    rewrite E in *. intros [<- | Hin]; [now apply link_compare |].
    apply in_flat_map in Hin as (? & (t & <- & Ht)%in_map_iff & Hg).
    inversion_clear Harity. eauto.
  Qed.

  Lemma ccp_below_every_link alpha t :
    min_arity 2 t -> (forall g, In g (links t) -> alpha < g) -> prune_ccp risk alpha t = t.
  Proof.
    induction t as [a | a ts IH]; intros Harity Hlinks; [reflexivity |].
    assert (Hchildren : map (prune_ccp risk alpha) ts = ts).
    { rewrite <- map_id. apply map_ext_in. inversion_clear Harity. eauto using links_child. }
    assert (cost_complexity risk alpha (Split a ts) < risk a + alpha)
      by (apply link_compare, Hlinks; simpl; auto).
    destruct (prune_ccp_split risk alpha a ts) as [[Hcut _] | [_ ->]];
      rewrite Hchildren in *; [lra | reflexivity].
  Qed.

  (** The cut is top-down and the pass is bottom-up. They agree because cuts at the weakest
      link are free, so those lower down do not change the comparison higher up. *)
  Lemma ccp_at_the_weakest_link alpha t :
    min_arity 2 t -> (forall g, In g (links t) -> alpha <= g) ->
    prune_ccp risk alpha t = cut_links alpha t /\
    cost_complexity risk alpha (prune_ccp risk alpha t) == cost_complexity risk alpha t.
  Proof.
    induction t as [a | a ts IH]; intros Harity Hlinks; [now split |].
    assert (Hchildren : map (prune_ccp risk alpha) ts = map (cut_links alpha) ts).
    { apply map_ext_in. inversion_clear Harity. intros. apply IH; eauto using links_child. }
    assert (Hfree : cost_complexity risk alpha (Split a (map (prune_ccp risk alpha) ts))
                    == cost_complexity risk alpha (Split a ts)).
    { unfold cost_complexity. rewrite <- !total_shift. apply total_map_eq. intros t Ht.
      rewrite !total_shift. inversion_clear Harity. apply IH; eauto using links_child. }
    assert (Hroot : alpha <= link (Split a ts)) by (apply Hlinks; now left).
    destruct (link_compare alpha a ts Harity) as [Hlt Hle]. cbn [cut_links].
    destruct (prune_ccp_split risk alpha a ts) as [[Hcut ->] | [Hkept ->]].
    - rewrite Qeq_eq_bool by lra. split; [reflexivity |].
      change (risk a + alpha * 1 == cost_complexity risk alpha (Split a ts)). lra.
    - destruct Qeq_bool eqn:E; [apply Qeq_bool_eq in E; lra |]. now rewrite <- Hchildren.
  Qed.

  (** * The whole sequence *)

  Section Sequence.
    Context (t : tree A) (Harity : min_arity 2 t).

    Let pruned alpha := prune_ccp risk alpha t.

    Let pruned_arity alpha : min_arity 2 (pruned alpha).
    Proof. eapply pruning_min_arity; [apply ccp_is_a_pruning | exact Harity]. Qed.

    Let pruned_again alpha beta :
      alpha <= beta -> prune_ccp risk beta (pruned alpha) = pruned beta.
    Proof. apply ccp_composes, (min_arity_weaken 1 2); auto. Qed.

    Lemma next_step alpha g :
      minimum (links (pruned alpha)) = Some g ->
      alpha < g /\
      cut_links g (pruned alpha) = pruned g /\
      (leaves (pruned g) < leaves (pruned alpha))%nat /\
      forall beta, alpha <= beta < g -> pruned beta = pruned alpha.
    Proof.
      intros E. pose proof (minimum_spec (links (pruned alpha))) as Hmin.
      rewrite E in Hmin. destruct Hmin as [Hin Hleast].
      assert (Hrise : alpha < g) by now apply (links_of_ccp alpha t).
      repeat split; [assumption | ..].
      - rewrite <- (pruned_again alpha g) by lra. symmetry. now apply ccp_at_the_weakest_link.
      - destruct (pruning_fewer_leaves (pruned g) (pruned alpha)) as [Hsame | ?]; auto.
        + rewrite <- (pruned_again alpha g) by lra. apply ccp_is_a_pruning.
        + (* The link [g] does not survive pruning at [g]. *)
          rewrite <- Hsame in Hin. apply links_of_ccp in Hin; [lra | assumption].
      - intros beta Hbeta. rewrite <- (pruned_again alpha beta) by lra.
        apply ccp_below_every_link; [auto |]. intros h Hh%Hleast. lra.
    Qed.

    Lemma last_step alpha beta :
      minimum (links (pruned alpha)) = None -> alpha <= beta -> pruned beta = Leaf (summary t).
    Proof.
      intros E Hle. pose proof (minimum_spec (links (pruned alpha))) as Hmin. rewrite E in Hmin.
      rewrite <- (pruned_again alpha beta Hle).
      destruct (ccp_is_a_pruning risk alpha t : pruning (pruned alpha) t); easy.
    Qed.

    (** The steps cut the alphas from [alpha] up into intervals, on each of which pruning is
        constant. Every theorem below is read off from this. *)
    Inductive covers : Q -> list step -> Prop :=
    | covers_last alpha :
        (forall beta, alpha <= beta -> pruned beta = Leaf (summary t)) ->
        covers alpha [Step alpha (pruned alpha)]
    | covers_more alpha g rest :
        alpha < g ->
        (leaves (pruned g) < leaves (pruned alpha))%nat ->
        (forall beta, alpha <= beta < g -> pruned beta = pruned alpha) ->
        covers g rest ->
        covers alpha (Step alpha (pruned alpha) :: rest).

    Lemma steps_cover fuel alpha :
      (leaves (pruned alpha) <= fuel)%nat -> covers alpha (steps_from fuel alpha (pruned alpha)).
    Proof.
      revert alpha. induction fuel as [| fuel IH]; intros alpha Hfuel.
      - enough (1 <= leaves (pruned alpha))%nat by lia.
        apply leaves_pos, (min_arity_weaken 1 2); auto.
      - simpl. destruct (minimum (links (pruned alpha))) as [g |] eqn:E.
        + destruct (next_step alpha g E) as (? & -> & ? & ?).
          apply (covers_more alpha g); auto. apply IH. lia.
        + apply covers_last. eauto using last_step.
    Qed.

    Lemma sequence_covers : covers 0 (ccp_sequence t).
    Proof. now apply steps_cover. Qed.

    Lemma covers_nothing_below alpha steps beta :
      covers alpha steps -> beta < alpha ->
      filter (fun s => Qle_bool (step_alpha s) beta) steps = [].
    Proof.
      induction 1 as [| ? ? ? ? _ _ _ IH]; intros Hlt; simpl;
        destruct (Qle_bool_spec alpha beta); try lra; [reflexivity | apply IH; lra].
    Qed.

    Theorem sequence_starts_at_zero :
      exists rest, ccp_sequence t = Step 0 (prune_ccp risk 0 t) :: rest.
    Proof. destruct sequence_covers; eauto. Qed.

    Theorem sequence_alphas_rise : StronglySorted Qlt (map step_alpha (ccp_sequence t)).
    Proof.
      apply Sorted_StronglySorted; [exact Qlt_trans |].
      induction sequence_covers as [| ? ? ? ? ? ? Hrest]; simpl; constructor; auto.
      destruct Hrest; now constructor.
    Qed.

    Theorem sequence_leaves_fall :
      StronglySorted gt (map (fun s => leaves (step_tree s)) (ccp_sequence t)).
    Proof.
      apply Sorted_StronglySorted; [intros ? ? ?; lia |].
      induction sequence_covers as [| ? ? ? ? ? ? Hrest]; simpl; constructor; auto.
      destruct Hrest; now constructor.
    Qed.

    Theorem sequence_ends_at_the_root :
      exists before alpha, ccp_sequence t = before ++ [Step alpha (Leaf (summary t))].
    Proof.
      induction sequence_covers as [alpha Hroot | alpha g rest _ _ _ _ (before & final & ->)].
      - exists [], alpha. now rewrite Hroot by lra.
      - now exists (Step alpha (pruned alpha) :: before), final.
    Qed.

    Theorem every_step_is_ccp s :
      In s (ccp_sequence t) -> step_tree s = prune_ccp risk (step_alpha s) t.
    Proof. induction sequence_covers; intros [<- | Hin]; auto; easy. Qed.

    (** Of the steps whose alpha is at most [alpha], the last holds the pruning at [alpha]. *)
    Theorem every_ccp_is_a_step alpha :
      0 <= alpha ->
      exists before s,
        filter (fun s => Qle_bool (step_alpha s) alpha) (ccp_sequence t) = before ++ [s] /\
        step_tree s = prune_ccp risk alpha t.
    Proof.
      fold (pruned alpha).
      induction sequence_covers as [from Hroot | from g rest _ _ Hflat Hrest IH];
        intros Hfrom; simpl; rewrite (proj2 (Qle_bool_iff _ _) Hfrom).
      - exists [], (Step from (pruned from)). simpl. now rewrite !Hroot by lra.
      - destruct (Qlt_le_dec alpha g) as [Hlt | Hge].
        + exists [], (Step from (pruned from)).
          now rewrite (covers_nothing_below g), (Hflat alpha).
        + destruct (IH Hge) as (before & s & -> & Hs).
          now exists (Step from (pruned from) :: before), s.
    Qed.
  End Sequence.
End WeakestLink.

(** The two lower splits both have the link 1, so they go in one step. *)
Example equal_links_are_cut_together :
  let t := Split 9 [Split 3 [Leaf 1; Leaf 1]; Split 2 [Leaf 0; Leaf 0; Leaf 0]] in
  map (fun s => (Qred (step_alpha s), step_tree s)) (ccp_sequence id t)
  = [(0, t); (1, Split 9 [Leaf 3; Leaf 2]); (4, Leaf 9)].
Proof. reflexivity. Qed.
