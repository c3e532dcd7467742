(** Rows, tests, and the leaf that a row reaches.

    A known cell is an integer. For a level that is its position among the levels, for a date its
    microseconds, and for a float its rank among all the floats. So, as in a computer, there may
    be no value between two others. *)

From Coq Require Export ZArith Bool.
From Puretree Require Export Tree.

Definition cell : Type := option Z.  (* [None] is a missing value. *)
Definition row : Type := nat -> cell.  (* Features are numbered. *)

Inductive rule :=
| Threshold (cut : Z) (below above : nat)  (* The children for values up to [cut], and beyond. *)
| Levels (branches : list (Z * nat)).  (* Each listed level, with its child. *)

(** [missing] is the child for a missing value or an unlisted level. [None] blends them. *)
Record test := { feature : nat; by_rule : rule; missing : option nat }.

Definition branch (q : test) (c : cell) : option nat :=
  match c, by_rule q with
  | None, _ => missing q
  | Some x, Threshold cut below above => Some (if (x <=? cut)%Z then below else above)
  | Some x, Levels branches =>
      match find (fun '(level, _) => (x =? level)%Z) branches with
      | Some (_, i) => Some i
      | None => missing q
      end
  end.

Section Routing.
  Context {A : Type} (test_of : A -> test).

  Definition branch_at (a : A) (r : row) := branch (test_of a) (r (feature (test_of a))).

  (** The leaf that [r] reaches, or [None] if it is blended on the way. *)
  Fixpoint leaf_of (r : row) (t : tree A) : option A :=
    match t with
    | Leaf a => Some a
    | Split a ts =>
        match branch_at a r with Some i => nth i (map (leaf_of r) ts) None | None => None end
    end.

  Lemma leaf_of_split r a ts leaf :
    leaf_of r (Split a ts) = Some leaf <->
    exists i t, branch_at a r = Some i /\ nth_error ts i = Some t /\ leaf_of r t = Some leaf.
  Proof.
    simpl. destruct (branch_at a r) as [i |]; [| split; [easy | now intros (? & ? & ? & _)]].
    rewrite <- nth_default_eq. unfold nth_default. rewrite nth_error_map. split.
    - destruct (nth_error ts i) eqn:E; simpl; [eauto | easy].
    - now intros (? & t & [= <-] & -> & ?).
  Qed.
End Routing.
