/*
 * NVIDIA's driver sets a Vulkan program's clock by how busy the card is. It idles while the host
 * makes inputs and checks answers, so after two seconds kernels run up to six times slower, by
 * luck. A card with a CUDA context stays at full speed, so this opens one and never uses it.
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
