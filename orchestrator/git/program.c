#include "orchestrator/git/program.h"

#include "orchestrator/ci/pipeline.h"
#include "orchestrator/net/http.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <string.h>

enum { MAX_ATTEMPTS = 3, MAX_MESSAGE_BYTES = 1000 };

struct BcGit {
    char *folder;
    GSubprocessLauncher *launcher;
    guint settings;
    bool tried_token;
};

/* The checkout's settings that say how to reach its remote. */
static const char transport_keys[] = "^(http|url|credential|protocol|ssh)\\.|"
                                     "^core\\.(sshcommand|askpass|gitproxy)$";
static const char refused[] =
    "error: 40[13]|HTTP 40[13]|Authentication failed|could not read (Username|Password)|"
    "Permission.* denied|not allowed to|access denied|read.only|insufficient permission";
static const char passing[] =
    "error: (5\\d\\d|429|408)|HTTP (5\\d\\d|429)|early EOF|hung up|unexpected disconnect|"
    "timed out|too slow|Empty reply|reset by peer|Could not resolve|(Failed|Couldn't) to connect|"
    "transfer closed|Recv failure|Send failure";

bool bc_git_said(const GError *error, const char *pattern)
{
    return g_regex_match_simple(pattern, error->message, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Settings travel in the environment: unlike a command line, other users cannot read it. */
static void configure(BcGit *git, const char *key, const char *value)
{
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%u", git->settings);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%u", git->settings);
    g_autofree char *count = g_strdup_printf("%u", ++git->settings);

    g_subprocess_launcher_setenv(git->launcher, key_name, key, true);
    g_subprocess_launcher_setenv(git->launcher, value_name, value, true);
    g_subprocess_launcher_setenv(git->launcher, "GIT_CONFIG_COUNT", count, true);
}

static void configure_header(BcGit *git, const char *key, const char *value)
{
    configure(git, key, value);
    /* After a redirect git would send the header to the new host. */
    configure(git, "http.followRedirects", "false");
}

static void keep_result(G_GNUC_UNUSED GObject *source, GAsyncResult *result, gpointer kept)
{
    *(GAsyncResult **)kept = g_object_ref(result);
}

static gboolean cancel(gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
    return G_SOURCE_REMOVE;
}

static bool communicate(GSubprocess *child, const char *input, GBytes **out, GBytes **err,
                        GError **error)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GMainContextPusher) pusher = g_main_context_pusher_new(context);
    g_autoptr(GCancellable) deadline = g_cancellable_new();
    g_autoptr(GSource) timer =
        g_timeout_source_new_seconds(bc_network_timeout_s() * BC_TRANSFER_TIMEOUTS);
    g_autoptr(GBytes) in = g_bytes_new(input, input ? strlen(input) : 0);
    g_autoptr(GAsyncResult) result = NULL;

    (void)pusher;
    g_source_set_callback(timer, cancel, deadline, NULL);
    g_source_attach(timer, context);
    g_subprocess_communicate_async(child, in, deadline, keep_result, &result);
    while (!result)
        g_main_context_iteration(context, true);
    if (!g_cancellable_is_cancelled(deadline))
        return g_subprocess_communicate_finish(child, result, out, err, error);

    g_subprocess_force_exit(child);
    return BC_FAIL(error, BC_ERROR_NETWORK, "git did not finish; is the remote reachable?");
}

static char *text_of(GBytes *bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);

    return g_string_free(g_string_new_len(data, (gssize)size), false);
}

static void explain(GBytes *out, GBytes *err, GError **error)
{
    g_autofree char *printed = text_of(out), *complaint = text_of(err);
    g_autofree char *both = g_strconcat(printed, complaint, NULL);
    g_autofree char *message = bc_hide_credentials(g_strdelimit(both, "\r\n\t", ' '));

    g_set_error(error, BC_ERROR, BC_ERROR_GIT, "git: %.*s", MAX_MESSAGE_BYTES, g_strstrip(message));
}

static GBytes *run_in(BcGit *git, const char *folder, const char *const *arguments,
                      const char *input, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GBytes) out = NULL, err = NULL;

    /* Naming the folder also lifts git's refusal of a repository that another user owns. */
    g_strv_builder_add_many(builder, "git", "--git-dir", folder, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GSubprocess) child =
        g_subprocess_launcher_spawnv(git->launcher, (const char *const *)argv, error);

    if (!child || !communicate(child, input, &out, &err, error))
        return NULL;
    if (!g_subprocess_get_successful(child)) {
        explain(out, err, error);
        return NULL;
    }
    return g_steal_pointer(&out);
}

char *bc_git_run(BcGit *git, const char *const *arguments, const char *input, GError **error)
{
    g_autoptr(GBytes) out = run_in(git, git->folder, arguments, input, error);

    return out ? text_of(out) : NULL;
}

/* git sends the token only to the forge that issued it. */
static bool switch_to_token(BcGit *git)
{
    const char *github = bc_variable("GITHUB_SERVER_URL");
    const char *server = github ? github : bc_variable("CI_SERVER_URL");
    const char *token = bc_variable("BENCHCTL_TOKEN");

    token = token ? token : bc_variable(github ? "GITHUB_TOKEN" : "GITLAB_TOKEN");
    if (git->tried_token || !server || !token)
        return false;

    g_autofree char *login = g_strconcat(github ? "x-access-token:" : "oauth2:", token, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    g_autofree char *header = g_strconcat("Authorization: Basic ", encoded, NULL);
    g_autofree char *key = g_strdup_printf("http.%s/.extraheader", server);

    configure(git, key, "");
    configure_header(git, key, header);
    return git->tried_token = true;
}

char *bc_git_talk(BcGit *git, const char *const *arguments, const char *input, GError **error)
{
    for (guint attempt = 0;; attempt++) {
        g_autoptr(GError) failure = NULL;
        char *output = bc_git_run(git, arguments, input, &failure);

        if (output)
            return output;
        if (bc_git_said(failure, refused)) {
            if (switch_to_token(git))
                continue;
            failure->code = BC_ERROR_READ_ONLY;
        } else if (attempt + 1 < MAX_ATTEMPTS && bc_git_said(failure, passing)) {
            bc_network_back_off(attempt);
            continue;
        }
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
}

bool bc_git_fetch(BcGit *git, const char *const *options, const char *refspecs, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                            "--no-auto-gc", "--no-recurse-submodules", "--stdin", "origin", NULL);
    g_strv_builder_addv(builder, (const char **)options);

    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *output = bc_git_talk(git, (const char *const *)arguments, refspecs, error);

    /* Credentials that cannot even read are no read-only token. */
    if (!output && error && g_error_matches(*error, BC_ERROR, BC_ERROR_READ_ONLY))
        (*error)->code = BC_ERROR_GIT;
    return output != NULL;
}

static void configure_defaults(BcGit *git)
{
    static const char *const defaults[][2] = {
        { "core.hooksPath", "/dev/null" }, { "core.fsync", "none" },
        { "fetch.unpackLimit", "1" },      { "fetch.negotiationAlgorithm", "noop" },
        { "http.lowSpeedLimit", "1" },     { "protocol.version", "2" },
        { "push.negotiate", "false" },
    };
    g_autofree char *timeout = g_strdup_printf("%u", bc_network_timeout_s());

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        configure(git, defaults[i][0], defaults[i][1]);
    configure(git, "http.lowSpeedTime", timeout);
    if (bc_variable("CI_SERVER_TLS_CA_FILE"))
        configure(git, "http.sslCAInfo", bc_variable("CI_SERVER_TLS_CA_FILE"));
}

static bool matches(const char *pattern, const char *key)
{
    return g_regex_match_simple(pattern, key, G_REGEX_RAW, 0);
}

/* Copies the transport settings, also those that only an includeIf gives the checkout. */
static bool borrow_settings(BcGit *git, const char *root, GError **error)
{
    g_autofree char *checkout = g_build_filename(root, ".git", NULL);
    g_autoptr(GBytes) list =
        run_in(git, checkout, BC_WORDS("config", "--list", "--show-scope", "-z"), NULL, error);
    const char *url = NULL, *push_url = NULL;

    if (!list)
        return false;

    g_autofree char *text = text_of(list);

    configure_defaults(git);
    for (char *scope = text, *next; scope < text + g_bytes_get_size(list); scope = next) {
        char *key = scope + strlen(scope) + 1, *end = strchr(key, '\n');
        const char *value = end ? end + 1 : "true";

        next = key + strlen(key) + 1;
        if (end)
            *end = '\0';
        if (g_str_equal(key, "remote.origin.url") || (!url && matches("^remote\\..*\\.url$", key)))
            url = value;
        else if (g_str_equal(key, "remote.origin.pushurl"))
            push_url = value;
        else if (!g_str_has_suffix(key, ".extraheader") && matches(transport_keys, key))
            configure(git, key, value);
        /* Headers add up, and git reads those of the other scopes by itself. */
        else if (matches(transport_keys, key) && matches("^(local|worktree)$", scope))
            configure_header(git, key, value);
    }
    if (!url)
        return BC_FAIL(error, BC_ERROR_GIT,
                       "the repository has no remote; add one with `git remote add origin URL`");
    configure(git, "remote.origin.url", url);
    if (push_url)
        configure(git, "remote.origin.pushurl", push_url);
    return true;
}

static GSubprocessLauncher *new_launcher(const char *root)
{
    /* Set when benchctl runs from a hook; they would point git back at the checkout. */
    static const char *const unset[] = { "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                                         "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE" };
    GSubprocessLauncher *launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);

    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        g_subprocess_launcher_unsetenv(launcher, unset[i]);
    g_subprocess_launcher_setenv(launcher, "GIT_TERMINAL_PROMPT", "0", true);
    g_subprocess_launcher_setenv(launcher, "LC_ALL", "C", true);
    g_subprocess_launcher_set_cwd(launcher, root); /* for a remote that is a relative path */
    return launcher;
}

BcGit *bc_git_new(const char *root, GError **error)
{
    g_autoptr(BcGit) git = g_new0(BcGit, 1);
    const char *inherited = bc_variable("GIT_CONFIG_COUNT");

    git->settings = inherited ? (guint)g_ascii_strtoull(inherited, NULL, 10) : 0;
    git->launcher = new_launcher(root);
    git->folder = g_dir_make_tmp("benchctl-git-XXXXXX", error);
    if (!git->folder || !borrow_settings(git, root, error))
        return NULL;

    g_autofree char *output =
        bc_git_run(git, BC_WORDS("init", "--quiet", "--bare", "--template="), NULL, error);

    return output ? g_steal_pointer(&git) : NULL;
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);

        remove_tree(child);
    }
    g_remove(path);
}

void bc_git_free(BcGit *git)
{
    if (git->folder)
        remove_tree(git->folder);
    g_object_unref(git->launcher);
    g_free(git->folder);
    g_free(git);
}

const char *bc_git_folder(const BcGit *git)
{
    return git->folder;
}
