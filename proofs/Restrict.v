(** A tree for just the rows of a box, without the tests and the branches that they do not need. *)

From Puretree Require Export Regions.

(** * Dropping children, and numbering those that are left *)

Fixpoint present {X} (xs : list (option X)) : list X :=
  match xs with [] => [] | Some x :: rest => x :: present rest | None :: rest => present rest end.

Definition new_position {X} (xs : list (option X)) (i : nat) : nat :=
  length (present (firstn i xs)).

Lemma at_new_position {X} (xs : list (option X)) x : forall i,
  nth_error xs i = Some (Some x) -> nth_error (present xs) (new_position xs i) = Some x.
Proof.
  unfold new_position. induction xs as [| [y |] xs IH]; intros [| i]; simpl; auto; congruence.
Qed.

Definition renumber (position : nat -> nat) (q : test) : test :=
  {| feature := feature q;
     by_rule :=
       match by_rule q with
       | Threshold cut below above => Threshold cut (position below) (position above)
       | Levels branches => Levels (map (fun '(level, i) => (level, position i)) branches)
       end;
     missing := option_map position (missing q) |}.

Lemma branch_renumber position q c :
  branch (renumber position q) c = option_map position (branch q c).
Proof.
  unfold branch. simpl. destruct c as [x |], (by_rule q) as [cut | branches]; try easy.
  - now destruct (x <=? cut)%Z.
  - induction branches as [| [level i] branches IH]; simpl; [| destruct (x =? level)%Z]; easy.
Qed.

(** * Restriction *)

Section Restrict.
  Context {A : Type}.
  Variable named : nat -> bool.  (* The features that [where] names. Other tests all stay. *)

  (** The part of [b] that may go down branch [i]. A blended row goes down them all. *)
  Definition opened (b : box) (q : test) (i : nat) : option box :=
    if named (feature q) then narrow b q (fun taken => if taken then is_child i taken else true)
    else Some b.

  Fixpoint restrict (t : tree (A * test)) (b : box) : tree (A * test) :=
    match t with
    | Leaf a => Leaf a
    | Split (a, q) ts =>
        let children := mapi (fun i child => option_map (restrict child) (opened b q i)) ts in
        match present children with
        | [only] => only
        | kept => Split (a, renumber (new_position children) q) kept
        end
    end.

  Lemma opened_complete b q i r :
    inside r b -> branch q (r (feature q)) = Some i ->
    exists part, opened b q i = Some part /\ inside r part.
  Proof.
    intros Hr Hi. unfold opened. destruct named; [| eauto].
    apply narrow_complete; [easy |]. rewrite Hi. now apply is_child_spec.
  Qed.

  (** A row of [where_] reaches the same leaf as before, and so gets the same answer. *)
  Theorem restrict_keeps_every_answer t r leaf : forall where_,
    inside r where_ -> leaf_of snd r t = Some leaf -> leaf_of snd r (restrict t where_) = Some leaf.
  Proof.
    induction t as [a | [a q] ts IH]; intros b Hr; [easy |].
    intros (i & t & Hi & Ht & Hleaf)%leaf_of_split. cbn [restrict]. set (children := mapi _ ts).
    destruct (opened_complete b q i r Hr Hi) as (part & Hopened & Hpart).
    specialize (IH t (nth_error_In _ _ Ht) part Hpart Hleaf).
    assert (Hat : nth_error (present children) (new_position children i) = Some (restrict t part)).
    { apply at_new_position. unfold children. rewrite nth_error_mapi, Ht.
      simpl. now rewrite Hopened. }
    assert (Hsplit :
      leaf_of snd r (Split (a, renumber (new_position children) q) (present children)) = Some leaf).
    { apply leaf_of_split. exists (new_position children i), (restrict t part).
      unfold branch_at in *. simpl in *. now rewrite branch_renumber, Hi. }
    destruct (present children) as [| only [|]]; [exact Hsplit | | exact Hsplit].
    now apply nth_error_In in Hat as [-> | []].
  Qed.
End Restrict.
