use crate::testing::TestScope;

#[test]
fn sequences() {
    TestScope::new().check(&[
        ("chunklist([1, 2, 3], 2)", "tolist([tolist([1, 2]), tolist([3])])"),
        ("chunklist([1, 2], 0)", "tolist([tolist([1, 2])])"),
        (r#"compact(["a", "", null])"#, r#"tolist(["a"])"#),
        (r#"concat(tolist([1]), tolist(["a"]))"#, r#"tolist(["1", "a"])"#),
        (r#"concat(tolist([1]), ["a"])"#, r#"[1, "a"]"#),
        (r#"distinct([2, "2", 1])"#, r#"tolist(["2", "1"])"#),
        ("flatten([[1, [2]], toset([3]), null, { a = [4] }])", "[1, 2, 3, null, { a = [4] }]"),
        ("reverse(toset([1, 2]))", "tolist([2, 1])"),
        (r#"slice([1, "a", true], 1, 3)"#, r#"["a", true]"#),
        ("sort([10, 9])", r#"tolist(["10", "9"])"#),
        ("length(sort([1, u.s]))", "2"),
    ]);
}

#[test]
fn searches() {
    TestScope::new().check(&[
        (
            r#"[alltrue([]), alltrue(["true", null]), alltrue([false, u.b])]"#,
            "[true, false, false]",
        ),
        ("[anytrue([]), anytrue([u.b, true])]", "[false, true]"),
        (r#"coalesce(null, "", 1, u.s)"#, r#""1""#),
        ("coalescelist([], [1], u.l)", "[1]"),
        (r#"[contains([1], "1"), contains([u.s, "a"], "a")]"#, "[false, true]"),
        (
            r#"[for v in ["a", "b", "c", 1] : contains(toset(["b", null]), v)]"#,
            "[false, true, false, false]",
        ),
        ("[for v in [9, 10, 11] : contains(toset([10, 9, -1]), v)]", "[true, true, false]"),
        (
            "[for v in [1, 2, 3] : contains(toset([[1e12 + 2], [1e12 + 1], [7]]), [1e12 + v])]",
            "[true, true, false]",
        ),
        ("[element([1, 2, 3], 4), element([1, 2, 3], -1)]", "[2, 3]"),
        (r#"index([1, "1"], "1")"#, "1"),
        (r#"[length("e\u0301x"), length(u.o), length(u.t)]"#, "[2, 2, 2]"),
        (r#"matchkeys([1, 2, 3], [7, 8, 7], ["7"])"#, "tolist([1, 3])"),
        ("[one([]), one(toset([1, 1]))]", "[null, 1]"),
    ]);
}

#[test]
fn maps() {
    TestScope::new().check(&[
        ("keys(u.o)", r#"["a", "b"]"#),
        ("values(tomap({ b = 1, a = 2 }))", "tolist([2, 1])"),
        (r#"lookup({ a = 1, b = u.s }, "a")"#, "1"),
        (r#"lookup(tomap({ a = "x" }), "b", 1)"#, r#""1""#),
        (r#"lookup({ a = null }, "a", 1)"#, "null"),
        ("merge()", "{}"),
        ("merge({ a = 1, b = 1 }, null, { a = [] })", "{ a = [], b = 1 }"),
        ("merge(tomap({ a = 1 }), tomap({ b = 2 }))", "tomap({ a = 1, b = 2 })"),
        ("merge(tomap({ a = 1 }), null)", "{ a = 1 }"),
        ("merge(null, [])", "{}"),
        (r#"transpose({ b = ["x"], a = ["x"] })"#, r#"tomap({ x = tolist(["a", "b"]) })"#),
        (r#"zipmap(["a", "a"], [1, true])"#, "{ a = true }"),
        (r#"zipmap(["a"], tolist([1]))"#, "tomap({ a = 1 })"),
    ]);
}

#[test]
fn sets() {
    TestScope::new().check(&[
        (r#"setunion([], [1], ["a", 1])"#, r#"toset(["1", "a"])"#),
        ("setintersection([1, 2, 3], [2, 3], [3, 4])", "toset([3])"),
        (r#"setsubtract([1, 2], ["1"])"#, r#"toset(["2"])"#),
        (r#"setproduct([2, 1], [1, "a"])"#, r#"tolist([[2, "1"], [2, "a"], [1, "1"], [1, "a"]])"#),
        ("setproduct(toset([1]), [2])", "toset([[1, 2]])"),
        ("length(setproduct([1], []))", "0"),
        ("length(setproduct(u.b ? tolist([1]) : tolist([1, 2]), [1, 2])) < 5", "true"),
    ]);
}

#[test]
fn marks() {
    TestScope::new().check(&[
        ("concat([sensitive(1)], [2])", "[sensitive(1), 2]"),
        ("flatten([sensitive([1]), 2])", "sensitive([1, 2])"),
        ("distinct([sensitive(1), 2])", "sensitive(tolist([1, 2]))"),
        ("merge({ a = sensitive(1) }, { b = 2 })", "{ a = sensitive(1), b = 2 }"),
        ("merge(sensitive({ a = 1 }), { a = 2 })", "sensitive({ a = 2 })"),
        ("[length([sensitive(1)]), element([1, sensitive(2)], 0)]", "[1, 1]"),
        (r#"lookup({ a = 1 }, "a", sensitive(2))"#, "1"),
        (r#"issensitive(lookup(u.m, sensitive("a")))"#, "true"),
        (r#"zipmap([sensitive("a")], [1])"#, "sensitive({ a = 1 })"),
    ]);
}

#[test]
fn unknowns() {
    TestScope::new().check_shown(&[
        ("alltrue([u.b, false])", "unknown(bool, not null)"),
        ("chunklist(u.l, 2)", "unknown(list(list(string)), not null)"),
        ("concat(u.t, [true])", "unknown(tuple([number,string,bool]), not null)"),
        ("concat(u.l, [true])", "unknown(any)"),
        ("contains([1], u.d)", "unknown(any)"),
        ("element(u.t, 3)", "unknown(string)"),
        ("flatten([u.l])", "unknown(any)"),
        (r#"length("ab-${u.s}")"#, "unknown(number, not null, >= 3)"),
        (r#"lookup(u.o, "z", true)"#, "unknown(bool)"),
        ("merge(u.o, { a = true })", "unknown(object({a=bool,b=string}), not null)"),
        ("merge(u.m, {})", "unknown(any)"),
        ("one(toset([1, u.n]))", "unknown(number)"),
        ("reverse(u.t)", "unknown(tuple([string,number]), not null)"),
        (r#"setsubtract(["a"], [u.s])"#, "unknown(set(string), not null)"),
        ("slice(u.t, 1, 2)", "unknown(tuple([string]), not null)"),
        ("values(u.m)", "unknown(list(string), not null)"),
        ("zipmap(u.l, tolist([1]))", "unknown(map(number), not null)"),
    ]);
}

/// Terraform gives these a known value that the apply can contradict, or fails inside cty.
#[test]
fn deliberate_differences() {
    TestScope::new().check_shown(&[
        (r#"matchkeys([1], ["a"], [u.s])"#, "unknown(list(number), not null)"),
        ("nonsensitive(flatten([sensitive(u.d)]))", "unknown(any)"),
        ("merge(true ? null : { a = 1 })", "{}"),
    ]);
}

#[test]
fn errors() {
    TestScope::new().check_errors(&[
        ("chunklist([1], -1)", "zero or more"),
        (r#"coalesce("", null)"#, "null or an empty string"),
        ("coalescelist([1], null)", "a list or tuple is required"),
        ("concat([1], toset([1]))", "a list or tuple is required, not set of number"),
        ("contains([null], null)", "must not be null"),
        ("element([], 0)", "the list is empty"),
        ("index([1], 2)", "no such element"),
        ("keys([])", "a map or object is required"),
        ("length(u.n)", "not number"),
        ("list(1)", "tolist"),
        (r#"lookup({}, "a")"#, r#"no key "a""#),
        (r#"lookup(u.m, "a", [])"#, r#"Invalid value for "default""#),
        (r#"map("a", 1)"#, "tomap"),
        ("matchkeys([1], [], [])", "as many keys as values"),
        ("merge({}, [])", "a map or object is required"),
        ("one([1, 2])", "at most one"),
        ("setproduct([1])", "at least two"),
        ("setunion([1], [[1]])", "of one type"),
        ("slice(u.l, 2, 1)", "greater than the end"),
        ("slice([1], 0, 2)", "past the end"),
        ("sort([null])", "null"),
        ("transpose({ a = [null] })", "null"),
        (r#"zipmap(["a"], [])"#, "1 keys and 0 values"),
    ]);
}
