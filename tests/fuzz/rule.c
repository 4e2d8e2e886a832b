/* A boundary rule. One that passes the check parses to valid parameters. */
#include "ops/boundary/rule.h"
#include "fuzz.h"

static void fuzz_text(char *text)
{
    rg_rule rule;
    rg_error err = {0};
    if (!check_status(rg_boundary_rule_check(text, &err), &err))
        return;
    const bool parsed = check_status(rg_parse_rule(&rule, text, &err), &err);
    assert(parsed && (rule.kind != RG_RULE_SAMPLE || rule.number >= 0));
}
