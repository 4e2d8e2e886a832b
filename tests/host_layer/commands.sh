#!/bin/sh
# The commands layout and seqlens of the tool.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

# expect_lines TEXT COMMAND...: the command succeeds, and its output is the lines that | separates in TEXT.
expect_lines() {
    text=$1
    shift
    expect_exit_status 0 ragged "$@"
    [ "$(sed 's/^ *//; s/  */ /g' "$out" | tr '\n' '|')" = "$text|" ] || fail "$* did not print $text"
}

tile='(4,(2,2)):(2,(1,8))'
expect_lines "$tile|0 8 1 9|2 10 3 11|4 12 5 13|6 14 7 15" layout "$tile"
expect_lines "$tile colex|0 1 8 9|2 3 10 11|4 5 12 13|6 7 14 15" layout --order COLEX "$tile"
expect_lines "$tile colex|0 1 8 9|2 3 10 11|4 5 12 13|6 7 14 15" layout "$tile colex"
expect_lines '3:-2|0 -2 -4' layout ' _3 : -2 '
expect_lines '(0,3):(3,1)' layout '(0,3)'
expect_lines '((2,2),3):((24,2),8) colex' layout -q -o colex composition '(6,2):(8,2)' '(4,3):(3,1)'
expect_lines '((4,2),(3,2)):((6,24),(1,3))' layout -q logical_divide '(8,6)' '<4:1,3>'
expect_lines '((4,3),(2,2)):((6,1),(24,3))' layout -q zipped_divide '(8,6)' '(4,3)'
expect_lines '(2,3):(1,2)' layout -q logical_product 2:1 3:1
expect_lines '24:1' layout -q coalesce '(2,(3,4))'
expect_lines '(3,2):(8,1)' layout -q complement 4:2 24
expect_lines '(3,2):(1,3)' layout -q right_inverse '(2,3):(1,2)'
expect_lines '(4,2):(1,0)' layout -q left_inverse 4:2
expect_lines '(4):(2)|offset 9' layout -q slice_and_offset "$tile" '(_,3)'
expect_lines 16 layout size "$tile"
expect_lines -6 layout crd2idx 4:2 -3
expect_lines 7 layout cosize 4:2
expect_lines 11 layout crd2idx "$tile" '(1,3)'
expect_lines '(1,(1,1))' layout idx2crd "$tile" 11

expect_exit_status 0 ragged layout --svg "$tile"
expect_output '^<svg xmlns="http://www.w3.org/2000/svg"'
[ "$(grep -c '<rect x=' "$out")" = 16 ] || fail "the picture lacks cells"
expect_exit_status 0 ragged layout '(1000,1000)'
expect_output 'limit is 65536'
expect_exit_status 1 ragged layout --svg '(1000,1000)'
expect_exit_status 1 ragged layout '(4,</svg>)'
expect_output 'character 4'
expect_exit_status 1 ragged layout -o colex composition '(5,4):(1,10)' 6:2
expect_output 'no layout'
expect_exit_status 2 ragged layout
expect_exit_status 2 ragged layout compose 4 2
expect_exit_status 2 ragged layout composition 4
expect_exit_status 2 ragged layout --order fortran 4

expect_lines 'q 10,20,18|k 30,40,7|k_pad 64,-1,8|q_starts 0,10,30,48|k_starts 0,30,70,77|k_pad_starts 0,64,104,112' \
    seqlens '10, 20, 18' 30,40,7 --k-pad 64,-1,8
expect_exit_status 0 ragged seqlens --batch 5 --seed 4 --json 10,20 -1 64
expect_output '^\{"q": \[10,20,18,24,18\], "k": \[10,20,18,24,18\], .*"k_pad_starts": \[0,64,.*,320\]\}$'
expect_exit_status 0 ragged seqlens -m batch -b 4 -s 4 --k-min 10 --append-kvcache 3 50
expect_output '^k +50,49,46,32$'
expect_exit_status 1 ragged seqlens 4k
expect_output '"4k"'
expect_exit_status 2 ragged seqlens
expect_exit_status 2 ragged seqlens 1 2 3 4 5 6
expect_exit_status 2 ragged seqlens --batch 0 4
