#include "runtime/selector.h"

#include "base/error.h"

static rg_status parse_choice(rg_choice *choice, rg_text whole, rg_error *err)
{
    rg_text rest = whole;
    const rg_text head = rg_text_cut(&rest, ':');
    *choice = (rg_choice){RG_CHOICE_TEXT, 0, rg_text_trim(rest)};
    if (!rest.at && rg_text_is(head, "auto"))
        choice->kind = RG_CHOICE_AUTO;
    else if (!rest.at && rg_text_is(head, "host"))
        choice->kind = RG_CHOICE_HOST;
    else if (!rg_text_is(head, "opencl") || (rest.at && choice->text.length == 0))
        return rg_fail(err, RG_ERROR_VALUE,
                       "the selector's choice \"%.*s\" is not auto, host, opencl, opencl:gpu, "
                       "opencl:cpu, opencl:N or opencl:TEXT",
                       RG_TEXT(whole));
    else if (!rest.at)
        choice->kind = RG_CHOICE_OPENCL;
    else if (rg_text_is(choice->text, "gpu"))
        choice->kind = RG_CHOICE_GPU;
    else if (rg_text_is(choice->text, "cpu"))
        choice->kind = RG_CHOICE_CPU;
    else if (rg_text_integer(choice->text, &choice->number))
        choice->kind = RG_CHOICE_NUMBER;
    return RG_OK;
}

rg_status rg_selector_parse(rg_selector *selector, const char *text, rg_error *err)
{
    rg_text rest = rg_text_from(text);
    if (rest.length == 0)
        rest = rg_text_from("auto");
    for (selector->count = 0; rest.at; selector->count++) {
        RG_REQUIRE(err, selector->count < RG_MAX_CHOICES,
                   "the selector has more than the limit of %d choices", RG_MAX_CHOICES);
        RG_TRY(parse_choice(&selector->choices[selector->count], rg_text_cut(&rest, ','), err));
    }
    return RG_OK;
}

bool rg_choice_matches(const rg_choice *choice, int number, const rg_device_info *device)
{
    switch (choice->kind) {
    case RG_CHOICE_HOST: return false;
    case RG_CHOICE_OPENCL: return true;
    case RG_CHOICE_AUTO:
    case RG_CHOICE_GPU: return device->kind == RG_DEVICE_GPU;
    case RG_CHOICE_CPU: return device->kind == RG_DEVICE_CPU;
    case RG_CHOICE_NUMBER: return choice->number == number;
    default:
        return rg_text_within(choice->text, device->name) ||
               rg_text_within(choice->text, device->vendor) ||
               rg_text_within(choice->text, device->platform);
    }
}
