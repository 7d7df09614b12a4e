Require Import Reals Lra.
Local Open Scope R_scope.

(* General lemmas about signs. *)
Lemma numeral {p} : 0 < IZR (Zpos p). Proof. now apply IZR_lt. Qed.
Lemma zero_nonneg : 0 <= 0. Proof. lra. Qed.
Lemma zero_zero : 0 = 0. Proof. lra. Qed.
Lemma pos_nonneg {a} : 0 < a -> 0 <= a. Proof. lra. Qed.
Lemma pos_nonzero {a} : 0 < a -> a <> 0. Proof. lra. Qed.
Lemma neg_nonzero {a} : a <> 0 -> -a <> 0. Proof. lra. Qed.
Lemma square_pos {a} : a <> 0 -> 0 < a^2. Proof. nra. Qed.
Lemma square_term {c a} : 0 < c -> 0 <= c * a^2. Proof. nra. Qed.
Lemma plus_nonneg {a b} : 0 <= a -> 0 <= b -> 0 <= a + b. Proof. lra. Qed.
Lemma plus_zero {a b} : a = 0 -> b = 0 -> a + b = 0. Proof. lra. Qed.
Lemma times_nonneg {a b} : 0 <= a -> 0 <= b -> 0 <= a * b. Proof. nra. Qed.
Lemma times_pos {a b} : 0 < a -> 0 < b -> 0 < a * b. Proof. nra. Qed.
Lemma times_nonzero {a b} : a <> 0 -> b <> 0 -> a * b <> 0. Proof. auto with real. Qed.
Lemma times_zero {a b} : b = 0 -> a * b = 0. Proof. nra. Qed.
Lemma impossible {s p z} : s + p + z = 0 -> 0 < s -> 0 <= p -> z = 0 -> False. Proof. lra. Qed.
Lemma by_sign a : (0 <= a -> False) -> (0 < -a -> False) -> False. Proof. lra. Qed.
Lemma refuting_ge a : (0 < -a -> False) -> 0 <= a. Proof. lra. Qed.
Lemma refuting_gt a : (0 <= -a -> False) -> 0 < a. Proof. lra. Qed.
Lemma refuting_eq a : (a <> 0 -> False) -> a = 0. Proof. lra. Qed.
Lemma refuting_ne a : (a = 0 -> False) -> a <> 0. Proof. lra. Qed.
Lemma follows_ge {l b r a z} : l * b = r * a + z -> 0 < l -> 0 < r -> z = 0 -> 0 <= a -> 0 <= b.
Proof. nra. Qed.
Lemma follows_gt {l b r a z} : l * b = r * a + z -> 0 < l -> 0 < r -> z = 0 -> 0 < a -> 0 < b.
Proof. nra. Qed.
Lemma follows_eq {l b r a z} : l * b = r * a + z -> l <> 0 -> r <> 0 -> z = 0 -> a = 0 -> b = 0.
Proof. intros e hl _ -> ->. apply (Rmult_eq_reg_l l); lra. Qed.
Lemma follows_ne {l b r a z} : l * b = r * a + z -> l <> 0 -> r <> 0 -> z = 0 -> a <> 0 -> b <> 0.
Proof. intros e _ hr -> ha ->. apply (times_nonzero hr ha). lra. Qed.

(* A comparison is a sign of a difference. *)
Lemma sign_ge {a b} : a >= b <-> 0 <= a - b. Proof. lra. Qed.
Lemma sign_gt {a b} : a > b <-> 0 < a - b. Proof. lra. Qed.
Lemma sign_le {a b} : a <= b <-> 0 <= b - a. Proof. lra. Qed.
Lemma sign_lt {a b} : a < b <-> 0 < b - a. Proof. lra. Qed.
Lemma sign_eq {a b} : a = b <-> a - b = 0. Proof. lra. Qed.
Lemma sign_ne {a b} : a <> b <-> a - b <> 0. Proof. lra. Qed.
Lemma forward {p q} : (p <-> q) -> p -> q. Proof. tauto. Qed.
Lemma backward {p q} : (p <-> q) -> q -> p. Proof. tauto. Qed.
Lemma both {p q : Prop} : p -> q -> p /\ q. Proof. tauto. Qed.
Lemma quotient n d : d <> 0 -> n / d * d - n = 0. Proof. intro. now field. Qed.

(* `one_if_le a b` is 1 if a <= b, and otherwise 0. *)
Definition one_if_le (a b : R) : R := if Rle_dec a b then 1 else 0.
Lemma one_if_le_boolean a b : one_if_le a b * one_if_le a b - one_if_le a b = 0.
Proof. unfold one_if_le. destruct (Rle_dec a b); lra. Qed.
Lemma one_if_le_room a b : 0 <= one_if_le a b * (b - a).
Proof. unfold one_if_le. destruct (Rle_dec a b); lra. Qed.

Lemma with_root (k : nat) {a} : 0 < a -> (forall t, 0 < t -> t^(S k) * a - 1 = 0 -> False) -> False.
Proof.
  intros ha f. apply (f (Rpower (/a) (/INR (S k)))); [apply exp_pos|].
  rewrite <- Rpower_pow, Rpower_mult, Rinv_l, Rpower_1; [field; lra | auto with real | | apply exp_pos].
  now apply not_0_INR.
Qed.
