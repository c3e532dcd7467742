(** Costs that add up over the leaves of a tree, in exact rational arithmetic. *)

From Coq Require Export QArith.
From Puretree Require Export Tree.

Section Sum.
  Context {X : Type} (f : X -> Q).

  Fixpoint sum (xs : list X) : Q :=
    match xs with [] => 0 | x :: rest => f x + sum rest end.
End Sum.

Section Cost.
  Context {A : Type}.
  Implicit Types (cost : A -> Q) (t : tree A).

  (** [cost a] is what a node with summary [a] costs when it is a leaf. *)
  Fixpoint total cost t : Q :=
    match t with Leaf a => cost a | Split _ ts => sum (total cost) ts end.

  Definition leavesQ t : Q := inject_Z (Z.of_nat (leaves t)).

  Lemma leavesQ_ge n t : (n <= leaves t)%nat -> inject_Z (Z.of_nat n) <= leavesQ t.
  Proof. intros H. unfold leavesQ. rewrite <- Zle_Qle. now apply inj_le. Qed.

  Lemma total_shift cost k t : total (fun a => cost a + k) t == total cost t + k * leavesQ t.
  Proof.
    unfold leavesQ. induction t as [a | a ts IH]; simpl; [ring |].
    induction ts as [| t ts IHts]; simpl in *; [ring |].
    rewrite Nat2Z.inj_add, inject_Z_plus, IH, IHts by auto. ring.
  Qed.

  Lemma total_map_eq cost f a ts :
    (forall t, In t ts -> total cost (f t) == total cost t) ->
    total cost (Split a (map f ts)) == total cost (Split a ts).
  Proof.
    induction ts as [| t ts IH]; simpl in *; intros H; [reflexivity |].
    now rewrite H, IH by auto.
  Qed.
End Cost.
