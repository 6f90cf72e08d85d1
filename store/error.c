#include "store/error.h"

GQuark bc_error_quark(void)
{
    return g_quark_from_static_string("benchctl");
}
