/* The text form of boundary rules. */
#ifndef RG_OPS_RULE_H
#define RG_OPS_RULE_H

#include "base/error.h"

#include <stdbool.h>

typedef struct rg_rule {
    enum { RG_RULE_THRESHOLD, RG_RULE_SAMPLE, RG_RULE_TOPK } kind;
    double number;        /* the threshold or the temperature */
    int64_t k;            /* or, if negative: */
    uint64_t fraction[2]; /* P in units of 2^-128, rounded up, high half first */
} rg_rule;

rg_status rg_parse_rule(rg_rule *rule, const char *text, rg_error *err);

static inline bool rg_is_random_rule(const rg_rule *rule)
{
    return rule->kind == RG_RULE_SAMPLE && rule->number > 0;
}

#endif
