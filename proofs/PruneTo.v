(** The pruning of least risk among those of at most [k] leaves.

    One bottom-up pass keeps, for each subtree, the cheapest pruning of each size. *)

From Coq Require Import Lia Lqa.
From Puretree Require Export Optimal.

(** * The cheapest of each size *)

Section Thin.
  Context {X : Type} (size : X -> nat) (cost : X -> Q).

  Fixpoint offer (x : X) (kept : list X) : list X :=
    match kept with
    | [] => [x]
    | y :: rest =>
        if size x =? size y then (if Qle_bool (cost x) (cost y) then x else y) :: rest
        else y :: offer x rest
    end.

  Definition thin (xs : list X) : list X := fold_right offer [] xs.

  (** [kept] has a member of size [n] that costs at most [c]. *)
  Definition achieves (kept : list X) (n : nat) (c : Q) : Prop :=
    Exists (fun y => size y = n /\ cost y <= c) kept.

  Lemma offer_incl x kept y : In y (offer x kept) -> In y (x :: kept).
  Proof.
    induction kept as [| z kept IH]; simpl in *; [tauto |].
    destruct (_ =? _); [destruct Qle_bool |]; simpl; tauto.
  Qed.

  Lemma thin_incl xs y : In y (thin xs) -> In y xs.
  Proof. induction xs; simpl; [easy |]. intros [|]%offer_incl; auto. Qed.

  Lemma offer_achieves x kept n c : achieves (x :: kept) n c -> achieves (offer x kept) n c.
  Proof.
    unfold achieves. induction kept as [| y kept IH]; simpl; [easy |].
    case Nat.eqb_spec; [case Qle_bool_spec |]; rewrite !Exists_cons in *; [.. | tauto];
      intros ? ? [[] | [[] | ?]]; auto; left; split; lia || lra.
  Qed.

  Lemma thin_achieves xs n c : achieves xs n c -> achieves (thin xs) n c.
  Proof. induction 1; apply offer_achieves; [now left | now right]. Qed.
End Thin.

Section PruneTo.
  Context {A : Type} (risk : A -> Q).
  Implicit Types (p q t : tree A) (ps qs ts : list (tree A)).

  Let leaves_of ps : nat := list_sum (map leaves ps).
  Let risk_of ps : Q := sum (total risk) ps.

  (** * The pass *)

  (** Choose a pruning for each child. Thinning after each child keeps the work polynomial. *)
  Fixpoint choices (options : list (list (tree A))) : list (list (tree A)) :=
    match options with
    | [] => [[]]
    | first :: rest =>
        thin leaves_of risk_of (map (fun '(p, ps) => p :: ps) (list_prod first (choices rest)))
    end.

  Fixpoint candidates t : list (tree A) :=
    match t with
    | Leaf a => [Leaf a]
    | Split a ts => Leaf a :: map (Split a) (choices (map candidates ts))
    end.

  Lemma candidates_are_prunings t p : In p (candidates t) -> pruning p t.
  Proof.
    revert p. induction t as [a | a ts IH]; simpl.
    - intros p [<- | []]. apply pruning_refl.
    - intros p [<- | (ps & <- & Hps)%in_map_iff]; [apply pruning_root |]. constructor.
      revert ps Hps. induction ts as [| t ts IHts]; simpl in *; intros ps.
      + now intros [<- | []].
      + intros ([p rest] & <- & []%in_prod_iff)%thin_incl%in_map_iff. constructor; auto.
  Qed.

  Lemma candidates_achieve q t :
    pruning q t -> achieves leaves (total risk) (candidates t) (leaves q) (total risk q).
  Proof.
    induction 1 as [[a | a ts] | a qs ts _ IH]; [left; simpl; split; lia || lra .. |].
    right. apply Exists_map.
    change (achieves leaves_of risk_of (choices (map candidates ts)) (leaves_of qs) (risk_of qs)).
    induction IH as [| q t qs ts Hhead _ Htail]; [left; split; lia || lra |].
    apply Exists_exists in Hhead as (p & ? & ? & ?), Htail as (ps & ? & ? & ?).
    apply thin_achieves, Exists_map, Exists_exists. exists (p, ps).
    unfold leaves_of, risk_of in *. simpl. repeat split; [now apply in_prod | lia | lra].
  Qed.

  (** * The choice among sizes *)

  (** [p] has less risk than [q], or the same risk and no more leaves. *)
  Definition no_worse p q : Prop :=
    total risk p < total risk q \/ total risk p == total risk q /\ (leaves p <= leaves q)%nat.

  Definition better p q : tree A :=
    match total risk p ?= total risk q with
    | Lt => p
    | Eq => if leaves p <=? leaves q then p else q
    | Gt => q
    end.

  Definition prune_to (k : nat) t : tree A :=
    fold_right better (Leaf (summary t)) (filter (fun p => leaves p <=? k) (candidates t)).

  Lemma better_spec p q : better p q = p /\ no_worse p q \/ better p q = q /\ no_worse q p.
  Proof.
    unfold better, no_worse. case Qcompare_spec; [case Nat.leb_spec | ..]; auto.
    right. split; [easy |]. right. split; [lra | lia].
  Qed.

  Lemma no_worse_refl p : no_worse p p.
  Proof. now right. Qed.

  Lemma no_worse_trans p q t : no_worse p q -> no_worse q t -> no_worse p t.
  Proof. intros [| []] [| []]; [left; lra .. | right; split; [lra | lia]]. Qed.

  Lemma best_is_one_of (P : tree A -> Prop) p ps :
    P p -> (forall q, In q ps -> P q) -> P (fold_right better p ps).
  Proof.
    intros Hp. induction ps as [| q ps IH]; simpl; intros Hps; [easy |].
    destruct (better_spec q (fold_right better p ps)) as [[-> _] | [-> _]]; auto.
  Qed.

  Lemma best_is_no_worse p ps q : In q ps -> no_worse (fold_right better p ps) q.
  Proof.
    induction ps as [| t ps IH]; simpl; [easy |].
    destruct (better_spec t (fold_right better p ps)) as [[-> ?] | [-> ?]];
      intros [<- | ?]; eauto using no_worse_refl, no_worse_trans.
  Qed.

  (** * The claims *)

  Theorem prune_to_is_a_pruning k t : pruning (prune_to k t) t.
  Proof.
    unfold prune_to. apply best_is_one_of; [constructor |].
    intros q [? _]%filter_In. now apply candidates_are_prunings.
  Qed.

  Theorem prune_to_is_within_its_size k t : (1 <= k -> leaves (prune_to k t) <= k)%nat.
  Proof.
    intros Hk. unfold prune_to. apply best_is_one_of; [exact Hk |].
    now intros q [_ ?%Nat.leb_le]%filter_In.
  Qed.

  Theorem prune_to_is_optimal k t q :
    pruning q t -> (leaves q <= k)%nat -> no_worse (prune_to k t) q.
  Proof.
    intros (p & Hp & Hleaves & Hrisk)%candidates_achieve%Exists_exists Hk.
    apply (no_worse_trans _ p).
    - apply best_is_no_worse, filter_In. now rewrite Nat.leb_le, Hleaves.
    - apply Qle_lteq in Hrisk as [|]; [now left | right; split; [easy | lia]].
  Qed.
End PruneTo.
