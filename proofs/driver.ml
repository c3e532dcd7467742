(* Serves the extracted pruners: one request a line on stdin, one answer a line on stdout.

     rep prune TREE   SHAPE            a summary is the node's held-out loss
     rep keep TREE    SHAPE
     pep TREE         SHAPE            a summary is the node's weight, then its errors
     ccp ALPHA TREE   SHAPE            a summary is the node's risk
     sequence TREE    STEP;STEP;...    a STEP is ALPHA LEAVES RISK SHAPE

   A TREE gives each node's number of children and its summary, in pre-order. A SHAPE gives the
   numbers of children alone, which is enough to identify a pruning. Those counts are decimal.
   Every other number is a fraction in binary, such as -101/10, because Coq's integers are
   lists of bits. A request that cannot be read is answered by "error: " and the reason. *)

open Model

(* Reading *)

let positive_of_bits bits =
  let push p = function
    | '0' -> XO p
    | '1' -> XI p
    | _ -> failwith ("not binary: " ^ bits)
  in
  match List.of_seq (String.to_seq bits) with
  | '1' :: rest -> List.fold_left push XH rest
  | _ -> failwith ("not a positive binary number: " ^ bits)

let z_of_bits bits =
  match String.split_on_char '-' bits with
  | [ "0" ] -> Z0
  | [ ""; magnitude ] -> Zneg (positive_of_bits magnitude)
  | _ -> Zpos (positive_of_bits bits)

let read_word words =
  match Queue.take_opt words with
  | Some word -> word
  | None -> failwith "the request ends too soon"

let read_fraction words =
  let word = read_word words in
  match String.split_on_char '/' word with
  | [ above; below ] -> { qnum = z_of_bits above; qden = positive_of_bits below }
  | _ -> failwith ("not a fraction: " ^ word)

let read_pair words =
  let first = read_fraction words in
  (first, read_fraction words)

let rec read_tree read_summary words =
  let word = read_word words in
  let rec children = function
    | 0 -> []
    | left ->
        let child = read_tree read_summary words in
        child :: children (left - 1)
  in
  match int_of_string_opt word with
  | Some 0 -> Leaf (read_summary words)
  | Some arity when arity > 0 ->
      let summary = read_summary words in
      Split (summary, children arity)
  | _ -> failwith ("not a number of children: " ^ word)

(* Writing *)

let bits_of_positive p =
  let rec collect lower = function
    | XH -> "1" :: lower
    | XO p -> collect ("0" :: lower) p
    | XI p -> collect ("1" :: lower) p
  in
  String.concat "" (collect [] p)

let show_fraction { qnum; qden } =
  let above =
    match qnum with
    | Z0 -> "0"
    | Zpos p -> bits_of_positive p
    | Zneg p -> "-" ^ bits_of_positive p
  in
  above ^ "/" ^ bits_of_positive qden

let rec show_shape = function
  | Leaf _ -> "0"
  | Split (_, children) ->
      String.concat " " (string_of_int (List.length children) :: List.map show_shape children)

let show_step { step_alpha; step_tree } =
  let numbers = [ step_alpha; leavesQ step_tree; total Fun.id step_tree ] in
  String.concat " " (List.map show_fraction numbers @ [ show_shape step_tree ])

(* Serving *)

let answer words =
  let tree read_summary =
    let tree = read_tree read_summary words in
    if Queue.is_empty words then tree else failwith "words follow the tree"
  in
  match read_word words with
  | "rep" ->
      let rule =
        match read_word words with
        | "prune" -> Prune
        | "keep" -> Keep
        | word -> failwith ("not a tie rule: " ^ word)
      in
      show_shape (prune_rep Fun.id rule (tree read_fraction))
  | "pep" -> show_shape (prune_pep fst snd (tree read_pair))
  | "ccp" ->
      let alpha = read_fraction words in
      show_shape (prune_ccp Fun.id alpha (tree read_fraction))
  | "sequence" -> String.concat ";" (List.map show_step (ccp_sequence Fun.id (tree read_fraction)))
  | word -> failwith ("not a request: " ^ word)

let rec serve () =
  match read_line () with
  | exception End_of_file -> ()
  | line ->
      let words = Queue.of_seq (List.to_seq (String.split_on_char ' ' line)) in
      print_endline (try answer words with Failure reason -> "error: " ^ reason);
      serve ()

let () = serve ()
