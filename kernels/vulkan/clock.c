/*
 * An H100 has been seen to slow to a sixth two seconds into a Vulkan run, in which it idles while
 * the host makes inputs and checks answers. CUDA runs have not, so this opens a context and never
 * uses it.
 */
#include "vulkan/context.h"

#include <dlfcn.h>
#include <string.h>

void bc_vulkan_hold_clock(const BcVulkan *vk)
{
    void *library = vk->properties.vendorID == BC_NVIDIA ? dlopen("libcuda.so.1", RTLD_NOW) : NULL;

    if (!library)
        return;

    int (*init)(unsigned) = dlsym(library, "cuInit");
    int (*get_device)(int *, int) = dlsym(library, "cuDeviceGet");
    int (*get_uuid)(void *, int) = dlsym(library, "cuDeviceGetUuid");
    int (*retain_context)(void **, int) = dlsym(library, "cuDevicePrimaryCtxRetain");
    unsigned char uuid[VK_UUID_SIZE];
    void *context = NULL;

    if (!init || !get_device || !get_uuid || !retain_context || init(0))
        return;
    for (int ordinal = 0, card = 0; !get_device(&card, ordinal); ordinal++)
        if (!get_uuid(uuid, card) && !memcmp(uuid, vk->properties11.deviceUUID, sizeof uuid))
            retain_context(&context, card);
}
