#include "orchestrator/sync/remote.h"

static void free_file(gpointer data)
{
    BcFile *file = data;

    g_free(file->key);
    g_clear_pointer(&file->content, g_bytes_unref);
    g_free(file);
}

GPtrArray *bc_files_new(void)
{
    return g_ptr_array_new_with_free_func(free_file);
}

void bc_files_add(GPtrArray *files, char *key, GBytes *content)
{
    BcFile *file = g_new(BcFile, 1);

    *file = (BcFile){ key, content };
    g_ptr_array_add(files, file);
}

void bc_remote_free(BcRemote *remote)
{
    if (remote->type->clear)
        remote->type->clear(remote);
    g_free(remote);
}
