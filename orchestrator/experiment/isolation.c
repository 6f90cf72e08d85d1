#include "orchestrator/experiment/isolation.h"

#include "orchestrator/suite/bench_parts.h"
#include "orchestrator/suite/command_line.h"
#include "orchestrator/suite/glob.h"
#include "orchestrator/suite/scratch.h"

#include <string.h>

#define BYTECODE "bytecode"

/* Variables that name a cache or an install folder, and that folder below the side's home. */
static const char *const folders[][2] = {
    { "CMAKE_INSTALL_PREFIX", "prefix" },
    { "CARGO_INSTALL_ROOT", "prefix" },
    { "GOBIN", "prefix/bin" },
    { "CARGO_TARGET_DIR", "tree/target" },
    { "PYTHONPYCACHEPREFIX", BYTECODE },
    { "CUDA_CACHE_PATH", "cache/cuda" },
    { "TRITON_CACHE_DIR", "cache/triton" },
    { "TORCH_EXTENSIONS_DIR", "cache/torch" },
    { "TORCHINDUCTOR_CACHE_DIR", "cache/inductor" },
    { "CUPY_CACHE_DIR", "cache/cupy" },
    { "NUMBA_CACHE_DIR", "cache/numba" },
    { "WARP_CACHE_PATH", "cache/warp" },
    { "AMD_COMGR_CACHE_DIR", "cache/comgr" },
    { "MIOPEN_CUSTOM_CACHE_DIR", "cache/miopen" },
    { "MESA_SHADER_CACHE_DIR", "cache/mesa" },
};

/* Programs that take what they run from the folder that they start in. */
static const char project_tools[] =
    "^(python[\\d.]*|py\\.?test|uv|poetry|tox|nox|pixi|cargo|go|g?make|ninja|"
    "cmake|ctest|meson|bazel|just|npm|npx|julia|mvn|gradle|dotnet|swift|zig)$";

/* These write into the one Python environment that both sides share, whatever we ask. */
static const char shared_installs[] =
    "uv pip install|setup\\.py (install|develop)|maturin develop|(conda|mamba) (install|develop)";

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_below(const char *folder, const char *path)
{
    return bc_path_below(folder, path) != path;
}

static bool is_in_environment(const char *root, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return is_below(root, path) && (has_file(path, "pyvenv.cfg") || has_file(path, "conda-meta") ||
                                    is_in_environment(root, parent));
}

static gboolean move_path(const GMatchInfo *match, GString *out, gpointer data)
{
    const BcPlaces *places = data;
    g_autofree char *path = g_match_info_fetch(match, 0);
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    g_autofree char *own = g_build_filename(places->root, ".benchctl", NULL);

    if (!is_below(places->root, plain) || is_below(own, plain) ||
        is_in_environment(places->root, plain))
        g_string_append(out, path);
    else
        g_string_append_printf(out, "%s%s", places->tree, path + strlen(places->root));
    return false;
}

const char *bc_isolated_text(const BcPlaces *places, const char *text)
{
    if (!text || !strstr(text, places->root))
        return text;

    g_autofree char *root = g_regex_escape_string(places->root, -1);
    g_autofree char *pattern =
        g_strconcat("(?<![\\w.-]{3})", root, "(?![\\w.-])[^\\s:;'\"]*", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *moved =
        g_regex_replace_eval(regex, text, -1, 0, 0, move_path, (gpointer)places, NULL);

    return bc_intern(moved);
}

static void set(char ***environment, const char *name, const char *home, const char *folder)
{
    g_autofree char *path = g_build_filename(home, folder, NULL);

    *environment = g_environ_setenv(*environment, name, path, true);
}

static void prepend(char ***environment, const BcPlaces *places, const char *name,
                    const char *folder)
{
    const char *ours = g_environ_getenv(*environment, name);
    g_autofree char *path = g_build_filename(places->home, folder, NULL);
    g_autofree char *list = g_strjoin(":", path, bc_intern(ours ? ours : g_getenv(name)), NULL);

    *environment = g_environ_setenv(*environment, name, list, true);
}

char **bc_isolated_environment(const BcPlaces *places, const char *build)
{
    static const char *const sources[] = { "tree", "tree/python", "tree/src" };
    g_auto(GStrv) names = g_listenv();
    char **environment = g_new0(char *, 1);
    bool is_package =
        has_file(places->tree, "pyproject.toml") || has_file(places->tree, "setup.py");

    for (char **name = names; *name; name++) {
        const char *value = g_getenv(*name), *moved = bc_isolated_text(places, value);

        if (moved != value && !g_str_equal(*name, "PWD") && !bc_is_secret(*name))
            environment = g_environ_setenv(environment, *name, moved, true);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        set(&environment, folders[i][0], places->home, folders[i][1]);
    environment = g_environ_setenv(environment, "PYTHONDONTWRITEBYTECODE", "", true);
    prepend(&environment, places, "PATH", "prefix/bin");
    prepend(&environment, places, "LD_LIBRARY_PATH", "prefix/lib");
    if (build && strstr(build, "venv"))
        return environment;

    /* These come before an installed copy of the package, be it editable or not. */
    for (size_t i = 0; i < G_N_ELEMENTS(sources) && is_package; i++)
        prepend(&environment, places, "PYTHONPATH", sources[i]);
    prepend(&environment, places, "PYTHONPATH", "prefix");
    set(&environment, "PIP_TARGET", places->home, "prefix");
    return environment;
}

G_GNUC_PRINTF(3, 4)
static bool refuse(const BcBench *bench, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    return BC_FAIL(error, BC_ERROR_CONFIG, "%s would measure the same code on both sides: %s",
                   bench->spec->id, why);
}

static bool is_the_sides(const BcPlaces *places, const BcBench *bench, const char *word)
{
    g_autofree char *expanded = bc_expand_variables(word, bench->environment);
    const char *value = strchr(expanded, '=');
    g_autofree char *path = g_canonicalize_filename(value ? value + 1 : expanded, bench->folder);

    return is_below(places->home, path) && g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Whether its program, or any file that it names, is the side's own. */
static bool comes_from_side(const BcPlaces *places, const BcBench *bench, const char *command)
{
    g_auto(BcCommandLine) line = bc_command_line_parse(command);
    g_autofree char *program = bc_command_line_program(&line, bench->folder, bench->environment);
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    g_autofree char *name = program ? g_path_get_basename(program) : NULL;
    g_auto(GStrv) words = g_strsplit_set(command, " \t\n;&|<>()'\"`", -1);

    if (!real || is_below(places->home, real) || g_regex_match_simple(project_tools, name, 0, 0))
        return true;
    for (char **word = words; *word; word++)
        if (**word && !g_str_equal(*word, line.words[0]) && is_the_sides(places, bench, *word))
            return true;
    return false;
}

/* The folder that Python must search to find the package in @folder. */
static const char *import_root(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);

    return folder[1] && has_file(folder, "__init__.py") ? import_root(parent) : bc_intern(folder);
}

/* Python files its bytecode under each module's own path, which shows where it was imported from.
 */
static bool check_imports(const BcPlaces *places, const BcBench *bench, GError **error)
{
    static const char *const compiled[] = { "**/*.pyc", "!.benchctl", NULL };
    g_autofree char *mirror = g_build_filename(places->home, BYTECODE, places->root, NULL);
    g_autoptr(GPtrArray) files = bc_glob_files(mirror, (char *const *)compiled);

    for (guint i = 0; i < files->len; i++) {
        g_autofree char *file =
            g_build_filename(places->root, bc_path_below(mirror, files->pdata[i]), NULL);
        g_autofree char *folder = g_path_get_dirname(file);

        if (is_in_environment(places->root, folder))
            continue;
        bc_remove_tree(mirror);
        return refuse(bench, error,
                      "Python imports from your tree, as after an editable install; run again with "
                      "PYTHONPATH=%s, and each side gets its own copy of that folder",
                      import_root(folder));
    }
    return true;
}

bool bc_check_isolation(const BcPlaces *places, const BcBench *bench, bool has_run, GError **error)
{
    const BcCellSpec *spec = bench->spec;

    if (spec->build && !strstr(spec->build, "venv") &&
        g_regex_match_simple(shared_installs, spec->build, 0, 0))
        return refuse(bench, error,
                      "its `build` installs into a shared environment; use `pip "
                      "install`, or make a venv inside the tree");
    for (const BcPair *program = spec->programs; has_run && program && program->name; program++)
        if (!comes_from_side(places, bench, program->value))
            return refuse(bench, error,
                          "its program lies outside the repository; give the suite "
                          "a `build`, and `run` a path inside the tree");
    return !has_run || check_imports(places, bench, error);
}
