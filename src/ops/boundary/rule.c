#include "ops/boundary/rule.h"

#include "base/text.h"

#include <math.h>
#include <ragged/boundary.h>
#include <stdlib.h>
#include <string.h>

/* With this many decimal places and a row shorter than 2^32, a 128-bit fraction gives k exactly. */
#define MAX_DECIMAL_PLACES 28
#define MAX_DIGITS 64

/* digits * 10^exponent, with no zero at either end of the digits. */
typedef struct {
    char digits[MAX_DIGITS + 1];
    int count;
    int64_t exponent;
} decimal;

/* Reads a number that is not negative, such as 0.25, .5 or 1e-3. */
static bool parse_decimal(decimal *out, rg_text text)
{
    *out = (decimal){.count = 0};
    int i = text.length > 0 && text.at[0] == '+', zero_count = 0;
    bool has_point = false, has_digit = false;
    for (; i < text.length && text.at[i] != 'e' && text.at[i] != 'E'; i++) {
        const char c = text.at[i];
        if (c == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (c < '0' || c > '9' || (c != '0' && out->count + zero_count >= MAX_DIGITS))
            return false;
        has_digit = true;
        out->exponent -= has_point;
        zero_count += c == '0' && out->count > 0;
        for (; c != '0' && zero_count > 0; zero_count--)
            out->digits[out->count++] = '0';
        if (c != '0')
            out->digits[out->count++] = c;
    }
    int64_t power = 0;
    if (i < text.length &&
        !rg_text_integer((rg_text){text.at + i + 1, text.length - i - 1}, &power))
        return false;
    out->exponent += zero_count + (power < -INT32_MAX  ? -INT32_MAX
                                   : power > INT32_MAX ? INT32_MAX
                                                       : power);
    return has_digit;
}

/* With no decimal point in it, the text means the same in every locale. */
static double convert_to_double(const decimal *d)
{
    char text[MAX_DIGITS + 32];
    snprintf(text, sizeof text, "0%se%" PRId64, d->digits, d->exponent);
    return strtod(text, NULL);
}

/* Converts a number in (0, 1) to binary: each doubling of its digits carries out one bit. */
static void convert_to_fraction(uint64_t fraction[2], const decimal *d)
{
    char digits[MAX_DECIMAL_PLACES] = {0};
    for (int i = 0; i < d->count; i++)
        digits[-d->exponent - d->count + i] = (char)(d->digits[i] - '0');
    for (int bit = 0; bit < 128; bit++) {
        int carry = 0;
        for (int64_t i = -d->exponent - 1; i >= 0; i--) {
            const int doubled = 2 * digits[i] + carry;
            carry = doubled >= 10;
            digits[i] = (char)(doubled - 10 * carry);
        }
        fraction[bit / 64] = fraction[bit / 64] << 1 | (uint64_t)carry;
    }
    if (memcmp(digits, (char[MAX_DECIMAL_PLACES]){0}, MAX_DECIMAL_PLACES) != 0)
        fraction[0] += ++fraction[1] == 0;
}

static rg_status parse_percent(rg_rule *rule, rg_text value, rg_error *err)
{
    decimal p;
    const bool is_number = parse_decimal(&p, value);
    const int64_t magnitude = p.count + p.exponent; /* P is under 10^magnitude */
    const bool is_one = p.exponent == 0 && strcmp(p.digits, "1") == 0;
    RG_REQUIRE(err, is_number && (p.count == 0 || magnitude <= 0 || is_one),
               "the rule's P is \"%.*s\", but must be a decimal number from 0 to 1",
               RG_TEXT(value));
    rule->k = p.count == 0 ? 0 : is_one ? INT64_MAX : magnitude <= -10 ? 1 : -1;
    if (rule->k >= 0)
        return RG_OK;
    RG_REQUIRE(err, -p.exponent <= MAX_DECIMAL_PLACES,
               "the rule's P, \"%.*s\", has more than %d decimal places", RG_TEXT(value),
               MAX_DECIMAL_PLACES);
    convert_to_fraction(rule->fraction, &p);
    return RG_OK;
}

rg_status rg_parse_rule(rg_rule *rule, const char *text, rg_error *err)
{
    RG_REQUIRE(err, text, "rule is NULL");
    const rg_text whole = rg_text_from(text);
    rg_text rest = whole;
    const rg_text name = rg_text_cut(&rest, ':'), value = rg_text_trim(rest);
    *rule = (rg_rule){.kind = RG_RULE_TOPK};
    if (rest.at && rg_text_is(name, "topk_percent"))
        return parse_percent(rule, value, err);
    if (rest.at && rg_text_is(name, "topk")) {
        RG_REQUIRE(err, rg_text_integer(value, &rule->k) && rule->k >= 0,
                   "the rule's K is \"%.*s\", but must be an integer of at least 0",
                   RG_TEXT(value));
        return RG_OK;
    }
    RG_REQUIRE(err, rest.at && rg_text_is(name, "sample"),
               "the rule \"%.*s\" is not sample:T, topk:K or topk_percent:P", RG_TEXT(whole));
    decimal temperature;
    RG_REQUIRE(err, parse_decimal(&temperature, value) && isfinite(convert_to_double(&temperature)),
               "the rule's T is \"%.*s\", but must be a decimal number of at least 0",
               RG_TEXT(value));
    *rule = (rg_rule){RG_RULE_SAMPLE, .number = convert_to_double(&temperature)};
    return RG_OK;
}

rg_status rg_boundary_rule_check(const char *rule, rg_error *err)
{
    rg_rule parsed;
    return rg_parse_rule(&parsed, rule, err);
}

bool rg_boundary_rule_is_random(const char *rule)
{
    rg_rule parsed;
    return rg_parse_rule(&parsed, rule, NULL) == RG_OK && rg_is_random_rule(&parsed);
}
