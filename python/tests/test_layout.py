"""ragged.layout and the tensor operations on coordinates. The C suite checks the algebra's laws."""

import pickle

import numpy as np
import pytest
from ragged import layout
from ragged.layout import Layout


def parse_colex(text):
    return layout.parse(text, order="colex")


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("is_int", (np.int16(3),), True),
        ("is_int", (True,), False),
        ("is_tuple", ((),), True),
        ("has_none", ((1, (None,)),), True),
        ("match_structure", ((1, (2, 3)), ((1, 2), 3)), False),
        ("signum", (-9,), -1),
        ("as_tuple", (4,), (4,)),
        ("flatten", ((2, ((), (3, None))),), (2, 3, None)),
        ("product", ([2, (3, np.int64(4))],), 24),
        ("tuple_max", ((2, (9, -4)),), 9),
        ("inner_product", ((2, (3, 4)), (5, (-6, 7))), 20),
        ("elem_scale", ((2, 3), ((4, 5), 6)), (40, 18)),
        ("shape_div", ((3, 6, 2, 8), 72), (1, 1, 1, 4)),
        ("suffix_product", ((2, (3, 4)),), (12, (4, 1))),
        ("prefix_product", ((2, (3, 4)), 10), (10, (20, 60))),
        ("idx2crd", (17, (2, (3, 4))), (1, (1, 1))),
        ("idx2crd", (17, (2, (3, 4)), None, "colex"), (1, (2, 2))),
        ("crd2idx", ((None, 7), (2, (3, 4)), (100, (1, 10))), 31),
        ("crd2crd", ((1, 2), 6, (2, 3)), 5),
        ("slice_", ((None, (1, None)), ((2, 3), (4, 5))), ((2, 3), 5)),
        ("parse", ("(_4, (3,), _)",), (4, (3,), None)),
        ("format", ((4, (3,), None),), "(4,(3),_)"),
    ],
)
def test_int_tuple_functions(name, arguments, expected):
    result = getattr(layout, name)(*arguments)
    assert (type(result), result) == (type(expected), expected)


def test_layout_is_a_value():
    a = Layout((4, (2, 2)), (2, (1, 8)))
    assert (a.shape, a.stride, a.order) == ((4, (2, 2)), (2, (1, 8)), "lex")
    assert (a.size(), a.cosize()) == (16, 16)
    assert a(7) == a(1, 3) == a((1, (1, 1))) == 11
    assert a(None, 3) == Layout((4,), (2,))
    assert list(a) == [Layout(4, 2), Layout((2, 2), (1, 8))]
    assert a[-1] == a[1]
    assert str(a) == layout.format(a) == "(4,(2,2)):(2,(1,8))"
    assert {a, layout.parse(str(a)), eval(repr(a)), pickle.loads(pickle.dumps(a))} == {a}
    assert a != parse_colex(str(a))
    assert Layout((2, 3), order="colex").stride == (1, 2)


def test_colex_layout_survives_text_and_pickle():
    a = Layout((4, 8), order="colex")
    assert str(a) == layout.format(a) == "(4,8):(1,4) colex"
    assert layout.parse(layout.format(a))(5) == 5
    assert {layout.parse(str(a)), eval(repr(a)), pickle.loads(pickle.dumps(a))} == {a}


def test_text_and_pickles_of_version_0_1_0_load():
    expected = [Layout((4, (2, 2)), (2, (1, 8))), Layout((4, 8), order="colex")]
    assert [layout.parse("(4,(2,2)):(2,(1,8))"), layout.parse("(4,8):(1,4)", "colex")] == expected
    stored_pickle = (
        b"\x80\x05\x95X\x00\x00\x00\x00\x00\x00\x00]\x94(\x8c\rragged.layout\x94\x8c\x06Layout\x94"
        b"\x93\x94K\x04K\x02K\x02\x86\x94\x86\x94K\x02K\x01K\x08\x86\x94\x86\x94\x8c\x03lex\x94"
        b"\x87\x94\x81\x94h\x03K\x04K\x08\x86\x94K\x01K\x04\x86\x94\x8c\x05colex\x94\x87\x94\x81"
        b"\x94e."
    )
    assert pickle.loads(stored_pickle) == expected


def test_algebra():
    a = parse_colex("(9,(4,8)):(59,(13,1))")
    tiler = (parse_colex("3:3"), parse_colex("(2,4):(1,8)"))
    assert layout.composition(a, tiler) == parse_colex("(3,(2,4)):(177,(13,2))")
    assert layout.composition(a, (None, 8)) == parse_colex("(9,(4,2)):(59,(13,1))")
    assert layout.zipped_divide(a, tiler)[0] == layout.composition(a, tiler)
    assert layout.logical_divide(Layout((8, 6)), (2,)) == Layout(((2, 4), 6), ((6, 12), 1))
    assert layout.logical_product(Layout(2), 3) == Layout((2, 3), (1, 2))
    assert layout.coalesce(Layout((2, (3, 4))), (1, 1)) == Layout((2, 12))
    assert layout.complement(parse_colex("4:2"), 24) == parse_colex("(2,3):(1,8)")
    assert layout.right_inverse(Layout((2, 3), (1, 2))) == Layout((3, 2), (1, 3))
    assert layout.left_inverse(Layout(4, 2)) == Layout((4, 2), (1, 0))
    assert layout.slice_and_offset((2, (None, 1)), a) == (parse_colex("(4):(13)"), 119)


def test_composition_with_a_stride_that_does_not_divide():
    fits = layout.composition(parse_colex("(6,4):(1,10)"), parse_colex("6:2"))
    assert [fits(i) for i in range(6)] == [0, 2, 4, 10, 12, 14]
    with pytest.raises(ValueError, match="no layout"):
        layout.composition(parse_colex("(5,4):(1,10)"), parse_colex("6:2"))


def test_limits():
    deepest = 1
    for _ in range(layout.MAX_DEPTH - 1):
        deepest = (deepest,)
    largest = (deepest,) * layout.MAX_LEAVES
    assert layout.parse(layout.format(largest)) == largest
    cyclic = []
    cyclic.append(cyclic)
    for oversized, words in (((largest,), "depth 8"), (cyclic, "depth 8"), ((1,) * 65, "64")):
        with pytest.raises(ValueError, match=words):
            layout.flatten(oversized)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "words"),
    [
        (layout.product, ((2, 1.5),), TypeError, "float"),
        (layout.product, ((2, True),), TypeError, "bool"),
        (layout.product, (2**63,), ValueError, "int64"),
        (layout.product, ((2**62, 2),), ValueError, "overflows"),
        (layout.shape_div, (4, 0), ValueError, "zero"),
        (layout.parse, ("(2,é)",), ValueError, "character 4"),
        (layout.coalesce, ((2, 3),), TypeError, "Layout"),
        (layout.composition, (Layout((4, 4)), (2, parse_colex("2:1"))), ValueError, "colex"),
        (Layout, ((2, 3), (1,)), ValueError, "stride"),
        (Layout, (4, 1, "fortran"), ValueError, "order"),
        (Layout(4), (), TypeError, "coord"),
        (Layout(4).__getitem__, (1,), IndexError, "rank 1"),
    ],
)
def test_invalid_arguments_are_rejected(function, arguments, error, words):
    with pytest.raises(error, match=words):
        function(*arguments)
