/* A device selector. Its choices stay within the text and can be tried on a device. */
#include "runtime/selector.h"
#include "fuzz.h"

static void fuzz_text(char *text)
{
    static const rg_device_info device = {.selector = "opencl:0",
                                          .name = "Some GPU 9000",
                                          .vendor = "A vendor",
                                          .kind = RG_DEVICE_GPU};
    rg_selector selector;
    rg_error err = {0};
    if (!check_status(rg_selector_parse(&selector, text, &err), &err))
        return;
    assert(selector.count >= 1 && selector.count <= RG_MAX_CHOICES);
    for (const rg_choice *c = selector.choices; c < selector.choices + selector.count; c++) {
        const bool matches = rg_choice_matches(c, 0, &device);
        assert(!matches || c->kind != RG_CHOICE_CPU);
        assert(c->kind != RG_CHOICE_TEXT ||
               (c->text.at >= text && c->text.at + c->text.length <= text + strlen(text)));
    }
}
