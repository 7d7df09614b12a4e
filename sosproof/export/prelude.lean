import Lean.Elab.Tactic.Basic
import Lean.Meta.AppBuilder

set_option maxRecDepth 100000
set_option maxHeartbeats 0
set_option autoImplicit false
set_option linter.unusedVariables false
set_option linter.unusedSectionVars false

open Lean.Grind (Field OrderedRing)

/-- Positive numbers have roots, as in the reals. A theorem assumes this only if its proof rescales. -/
class HasRoots (F : Type) [Field F] [LT F] : Prop where
  root : ∀ (k : Nat) (a : F), 0 < a → ∃ t : F, 0 < t ∧ t^(k + 1) * a = 1

-- F is any ordered field, such as the rationals or the reals.
variable {F : Type} [Field F] [LE F] [LT F] [Std.LawfulOrderLT F] [Std.IsLinearOrder F] [OrderedRing F]

section
variable {a b c l r s p z : F}

-- General lemmas about signs.
theorem numeral {n : Nat} (h : Nat.blt 0 n = true) : (0 : F) < OfNat.ofNat n := by
  rw [Lean.Grind.Semiring.ofNat_eq_natCast n]
  exact OrderedRing.pos_natCast_of_pos n (by simpa using h)
theorem zero_nonneg : (0 : F) ≤ 0 := by grind
theorem zero_zero : (0 : F) = 0 := rfl
theorem pos_nonneg : 0 < a → 0 ≤ a := by grind
theorem pos_nonzero : 0 < a → a ≠ 0 := by grind
theorem neg_nonzero : a ≠ 0 → -a ≠ 0 := by grind
theorem square_pos (h : a ≠ 0) : 0 < a^2 := by
  have : 0 ≤ a^2 := OrderedRing.sq_nonneg
  have : a^2 ≠ 0 := by grind
  grind
theorem square_term (h : 0 < c) : 0 ≤ c * a^2 := OrderedRing.mul_nonneg (pos_nonneg h) OrderedRing.sq_nonneg
theorem plus_nonneg : 0 ≤ a → 0 ≤ b → 0 ≤ a + b := by grind
theorem plus_zero : a = 0 → b = 0 → a + b = 0 := by grind
theorem times_nonneg : 0 ≤ a → 0 ≤ b → 0 ≤ a * b := OrderedRing.mul_nonneg
theorem times_pos : 0 < a → 0 < b → 0 < a * b := OrderedRing.mul_pos
theorem times_nonzero : a ≠ 0 → b ≠ 0 → a * b ≠ 0 := by grind
theorem times_zero : b = 0 → a * b = 0 := by grind
theorem impossible : s + p + z = 0 → 0 < s → 0 ≤ p → z = 0 → False := by grind
theorem by_sign (a : F) : (0 ≤ a → False) → (0 < -a → False) → False := by grind
theorem refuting_ge (a : F) : (0 < -a → False) → 0 ≤ a := by grind
theorem refuting_gt (a : F) : (0 ≤ -a → False) → 0 < a := by grind
theorem refuting_eq (a : F) : (a ≠ 0 → False) → a = 0 := by grind
theorem refuting_ne (a : F) : (a = 0 → False) → a ≠ 0 := id
theorem follows_ge (e : l * b = r * a + z) (hl : 0 < l) (hr : 0 < r) (hz : z = 0) (h : 0 ≤ a) : 0 ≤ b :=
  refuting_ge b fun n => impossible (by grind) (times_pos hl n) (times_nonneg (pos_nonneg hr) h) hz
theorem follows_gt (e : l * b = r * a + z) (hl : 0 < l) (hr : 0 < r) (hz : z = 0) (h : 0 < a) : 0 < b :=
  refuting_gt b fun n => impossible (by grind) (times_pos hr h) (times_nonneg (pos_nonneg hl) n) hz
theorem follows_eq : l * b = r * a + z → l ≠ 0 → r ≠ 0 → z = 0 → a = 0 → b = 0 := by grind
theorem follows_ne : l * b = r * a + z → l ≠ 0 → r ≠ 0 → z = 0 → a ≠ 0 → b ≠ 0 := by grind

-- A comparison is a sign of a difference.
theorem sign_ge : a ≥ b ↔ 0 ≤ a - b := by grind
theorem sign_gt : a > b ↔ 0 < a - b := by grind
theorem sign_le : a ≤ b ↔ 0 ≤ b - a := by grind
theorem sign_lt : a < b ↔ 0 < b - a := by grind
theorem sign_eq : a = b ↔ a - b = 0 := by grind
theorem sign_ne : a ≠ b ↔ a - b ≠ 0 := by grind
theorem forward {p q : Prop} (h : p ↔ q) : p → q := h.mp
theorem backward {p q : Prop} (h : p ↔ q) : q → p := h.mpr
theorem both {p q : Prop} : p → q → p ∧ q := And.intro
theorem quotient (n d : F) : d ≠ 0 → n / d * d - n = 0 := by grind

open Classical in
/-- 1 if a ≤ b, and otherwise 0. -/
noncomputable def one_if_le (a b : F) : F := if a ≤ b then 1 else 0
theorem one_if_le_boolean (a b : F) : one_if_le a b * one_if_le a b - one_if_le a b = 0 := by
  unfold one_if_le; split <;> grind
theorem one_if_le_room (a b : F) : 0 ≤ one_if_le a b * (b - a) := by
  unfold one_if_le; split <;> grind

theorem with_root [HasRoots F] (k : Nat) (h : 0 < a) (f : ∀ t : F, 0 < t → t^(k + 1) * a - 1 = 0 → False) : False :=
  have ⟨t, positive, unit⟩ := HasRoots.root k a h
  f t positive (sign_eq.mp unit)
end

/-! `expand` proves an identity by having Lean's kernel multiply out both sides. `grind` can too, but slowly. -/
namespace Expand
attribute [local instance] Lean.Grind.Semiring.natCast Lean.Grind.Ring.intCast

/-- A polynomial in the variables from some x on. `node a b` is a + x * b, where a does not use x. -/
inductive Tree | leaf (k : Int) | node (a b : Tree)
inductive Term | num (n : Nat) | var (i : Nat) | neg (a : Term) | add (a b : Term) | sub (a b : Term)
  | mul (a b : Term) | div (a : Term) (n : Nat) | pow (a : Term) (n : Nat)
open Tree

noncomputable section
def value (x : Nat → F) : Tree → Nat → F
  | leaf k, _ => k
  | node a b, i => value x a (i + 1) + x i * value x b i
def unless0 (k : Int) (zero other : Tree) : Tree := Int.rec (fun n => Nat.rec zero (fun _ _ => other) n) (fun _ => other) k
def scaled (k : Int) (p : Tree) : Tree := p.rec (fun m => leaf (k.mul m)) fun _ _ a b => node a b
def shifted (k : Int) (p : Tree) : Tree := unless0 k p (p.rec (fun m => leaf (k.add m)) fun _ b a _ => node a b)
def plus (p : Tree) : Tree → Tree :=
  p.rec shifted fun a b f g q => q.rec (fun k => shifted k (node a b)) fun c d _ _ => node (f c) (g d)
def mapped (f : Tree → Tree) (q : Tree) : Tree :=
  q.rec (fun k => unless0 k (leaf 0) (node (f (leaf k)) (leaf 0))) fun c _ _ d => node (f c) d
def times (p : Tree) : Tree → Tree :=
  p.rec (fun k q => unless0 k (leaf 0) (scaled k q)) fun _ _ f g q => plus (mapped f q) (node (leaf 0) (g q))
def vanishes (p : Tree) : Bool := p.rec (fun k => k.natAbs.beq 0) fun _ _ a b => a.rec false b
def stretched (n : Nat) (p : Tree) : Tree := (n.beq 1).rec (scaled n p) p

def Term.value (x : Nat → F) (e : Term) : F :=
  e.rec (OfNat.ofNat ·) x (fun _ a => -a) (fun _ _ a b => a + b) (fun _ _ a b => a - b) (fun _ _ a b => a * b)
    (fun _ n a => a / OfNat.ofNat n) fun _ n a => a^n
def Term.denominator (e : Term) : Nat :=
  e.rec (fun _ => 1) (fun _ => 1) (fun _ a => a) (fun _ _ => Nat.mul) (fun _ _ => Nat.mul) (fun _ _ => Nat.mul)
    (fun _ n a => a.mul (n.max 1)) fun _ n a => a.pow n
def Term.numerator (e : Term) : Tree :=
  e.rec (fun n => leaf (.ofNat n)) (fun i => i.rec (node (leaf 0) (leaf 1)) fun _ p => node p (leaf 0))
    (fun _ => scaled (-1)) (fun a b p q => plus (stretched b.denominator p) (stretched a.denominator q))
    (fun a b p q => plus (stretched b.denominator p) (scaled (-1) (stretched a.denominator q))) (fun _ _ => times)
    (fun _ n p => n.rec (leaf 0) fun _ _ => p) fun _ n p => n.rec (leaf 1) fun _ => times p
end

open Lean.Grind (Ring.intCast_add Ring.intCast_mul Ring.intCast_zero Ring.intCast_natCast Semiring.ofNat_eq_natCast)
variable (x : Nat → F)
theorem unless0_eq (k p q) : unless0 k p q = if k = 0 then p else q := by
  rcases k with (_ | n) | n <;> first | rfl | exact (if_neg (by simp <;> omega)).symm
theorem value_zero (i) : value x (leaf 0) i = 0 := Ring.intCast_zero
theorem value_scaled (k : Int) (p i) : value x (scaled k p) i = k * value x p i := by
  induction p generalizing i with
  | leaf m => exact Ring.intCast_mul k m
  | node a b => show value x (node (scaled k a) (scaled k b)) i = _; grind [value]
theorem value_shifted (k : Int) (p i) : value x (shifted k p) i = k + value x p i := by
  rw [shifted, unless0_eq]; split
  · subst k; rw [Ring.intCast_zero]; grind
  induction p generalizing i with
  | leaf m => exact Ring.intCast_add k m
  | node a b h => simp only [value, h]; grind
theorem value_plus (p q i) : value x (plus p q) i = value x p i + value x q i := by
  induction p generalizing q i with
  | leaf k => exact value_shifted x k q i
  | node a b => cases q with
    | leaf k => show value x (shifted k (node a b)) i = _; grind [value_shifted, value]
    | node c d => show value x (node (plus a c) (plus b d)) i = _; grind [value]
theorem value_mapped (f i) (c : F) (h : ∀ q, value x (f q) (i + 1) = c * value x q (i + 1)) (q) :
    value x (mapped f q) i = c * value x q i := by
  induction q with
  | leaf k =>
    show value x (unless0 k _ _) i = _
    rw [unless0_eq]; split <;> simp only [*, value, Ring.intCast_zero] <;> grind
  | node a b => show value x (node (f a) (mapped f b)) i = _; grind [value]
theorem value_times (p q i) : value x (times p q) i = value x p i * value x q i := by
  induction p generalizing q i with
  | leaf k =>
    show value x (unless0 k _ _) i = _
    rw [unless0_eq]; split <;> simp only [*, value, value_scaled, Ring.intCast_zero] <;> grind
  | node a b ha hb =>
    show value x (plus (mapped (times a) q) (node (leaf 0) (times b q))) i = _
    rw [value_plus, value_mapped x _ i _ (ha · _), value, value_zero, hb, value]; grind
theorem value_vanishes (p i) (h : vanishes p = true) : value x p i = 0 := by
  induction p generalizing i with
  | leaf k => rw [Int.natAbs_eq_zero.mp (Nat.eq_of_beq_eq_true h), value_zero]
  | node a b =>
    have : Bool.rec (motive := fun _ => Bool) false (vanishes b) (vanishes a) = true := h
    cases e : vanishes a <;> simp only [e] at this <;> grind [value]
theorem value_stretched (n : Nat) (p i) : value x (stretched n p) i = n * value x p i := by
  unfold stretched; cases h : n.beq 1
  · exact (value_scaled x n p i).trans (by rw [Ring.intCast_natCast])
  · rw [Nat.eq_of_beq_eq_true h, Lean.Grind.Semiring.natCast_one]; grind
theorem value_variable (k i : Nat) : value x (Term.var k).numerator i = x (i + k) := by
  induction k generalizing i with
  | zero => show value x (node (leaf 0) (leaf 1)) i = _; simp only [value, Ring.intCast_zero, Lean.Grind.Ring.intCast_one]; grind
  | succ k h => show value x (node (Term.var k).numerator (leaf 0)) i = _; rw [value, h, value_zero]; grind
theorem cast_nonzero (n : Nat) (h : 0 < n) : (n : F) ≠ 0 := pos_nonzero (OrderedRing.pos_natCast_of_pos n h)
theorem denominator_pos (e : Term) : 0 < e.denominator := by
  induction e <;> first
    | exact Nat.one_pos | assumption | (apply Nat.mul_pos <;> first | assumption | exact Nat.le_max_right _ 1) | (apply Nat.pow_pos; assumption)
theorem value_numerator (e : Term) : value x e.numerator 0 = e.denominator * e.value x := by
  have one := Lean.Grind.Semiring.natCast_one (α := F)
  have mul := Lean.Grind.Semiring.natCast_mul (α := F)
  have neg : ((-1 : Int) : F) = -1 := by rw [Lean.Grind.Ring.intCast_neg, Lean.Grind.Ring.intCast_one]
  induction e with
  | num n => show ((n : Int) : F) = (1 : Nat) * OfNat.ofNat n; rw [Ring.intCast_natCast, Semiring.ofNat_eq_natCast n, one]; grind
  | var k => show _ = (1 : Nat) * x k; rw [value_variable, one]; grind
  | neg a h => show value x (scaled (-1) a.numerator) 0 = a.denominator * -a.value x; rw [value_scaled, h, neg]; grind
  | add a b ha hb =>
    show value x (plus (stretched b.denominator a.numerator) (stretched a.denominator b.numerator)) 0 = (a.denominator * b.denominator : Nat) * (a.value x + b.value x)
    simp only [value_plus, value_stretched, ha, hb, mul]; grind only
  | sub a b ha hb =>
    show value x (plus (stretched b.denominator a.numerator) (scaled (-1) (stretched a.denominator b.numerator))) 0 = (a.denominator * b.denominator : Nat) * (a.value x - b.value x)
    simp only [value_plus, value_scaled, value_stretched, ha, hb, mul, neg]; grind only
  | mul a b ha hb =>
    show value x (times a.numerator b.numerator) 0 = (a.denominator * b.denominator : Nat) * (a.value x * b.value x)
    simp only [value_times, ha, hb, mul]; grind only
  | div a n h => cases n with
    | zero => show value x (leaf 0) 0 = _ * (a.value x / 0); rw [value_zero]; grind only
    | succ n =>
      show value x a.numerator 0 = (a.denominator * (max (n + 1) 1) : Nat) * (a.value x / OfNat.ofNat (n + 1))
      have := cast_nonzero (F := F) (n + 1) n.succ_pos
      rw [h, mul, Semiring.ofNat_eq_natCast (n + 1), Nat.max_eq_left n.succ_pos]
      generalize ((n + 1 : Nat) : F) = m at this; clear mul h; grind only
  | pow a n h => induction n with
    | zero => show ((1 : Int) : F) = (1 : Nat) * a.value x^0; rw [Lean.Grind.Ring.intCast_one, one]; grind only
    | succ n hn =>
      show value x (times a.numerator (a.pow n).numerator) 0 = ((a.pow n).denominator * a.denominator : Nat) * a.value x^(n + 1)
      rw [value_times, h, hn, mul, Lean.Grind.Semiring.pow_succ]
      show _ * (_ * a.value x^n) = _; generalize a.value x^n = y; clear mul hn h; grind only
theorem sound (xs : List F) (a b : Term) (h : vanishes (a.sub b).numerator = true) :
    a.value (xs.getD · 0) = b.value (xs.getD · 0) := by
  have e := (value_numerator (xs.getD · 0) (a.sub b)).symm.trans (value_vanishes _ _ 0 h)
  exact sign_eq.mpr (refuting_eq _ fun n => times_nonzero (cast_nonzero _ (denominator_pos _)) n e)

open Lean Meta in
partial def reify (xs : Array Expr) (e : Expr) : MetaM Expr := do
  let node (name : Name) (parts : List Expr) := mkAppN (mkConst (``Term ++ name)) parts.toArray
  let natural (n : Expr) : MetaM Expr := if n.isAppOfArity ``OfNat.ofNat 3 then pure (n.getArg! 1) else failure
  match_expr e with
  | Neg.neg _ _ a => return node `neg [← reify xs a]
  | HAdd.hAdd _ _ _ _ a b => return node `add [← reify xs a, ← reify xs b]
  | HSub.hSub _ _ _ _ a b => return node `sub [← reify xs a, ← reify xs b]
  | HMul.hMul _ _ _ _ a b => return node `mul [← reify xs a, ← reify xs b]
  | HDiv.hDiv _ _ _ _ a n => return node `div [← reify xs a, ← natural n]
  | HPow.hPow _ _ _ _ a n => return node `pow [← reify xs a, n]
  | OfNat.ofNat _ n _ => return node `num [n]
  | _ => return node `var [mkRawNatLit (xs.idxOf e)]

open Lean Meta Elab.Tactic in
elab "expand" : tactic => liftMetaFinishingTactic fun goal => do
  let_expr Eq field a b := (← instantiateMVars (← goal.getType)).consumeMData | failure
  let xs ← (← getLCtx).getFVars.filterM fun x => return (← inferType x) == field
  let proof ← mkAppM ``sound #[← mkListLit field xs.toList, ← reify xs a, ← reify xs b]
  goal.assign (mkApp proof reflBoolTrue)
end Expand

variable (F)

-- Within this section arithmetic is known to be in F, which saves Lean most of its searches for types.
section Steps
set_option hygiene false
local macro_rules
  | `($a + $b) => `(@HAdd.hAdd F F F _ $a $b)
  | `($a - $b) => `(@HSub.hSub F F F _ $a $b)
  | `($a * $b) => `(@HMul.hMul F F F _ $a $b)
  | `($a / $b) => `(@HDiv.hDiv F F F _ $a $b)
  | `($a ^ $b) => `(@HPow.hPow F Nat F _ $a $b)
  | `(- $a) => `(@Neg.neg F _ $a)
