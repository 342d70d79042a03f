import { RESULT_FD } from "./protocol.ts";

/** Runs once in the interpreter, before its memory is saved. `run` then calls one program on one input. */
export const DRIVER = `
import ast, importlib.util, inspect, io, json, os, sys, warnings, zipfile

# Imported ahead, since whatever a program imports is forgotten after it.
import bisect, collections, copy, functools, heapq, itertools, math, operator, random, re, string, typing

BRIDGES = ("js", "pyodide", "pyodide_js", "_pyodide", "_pyodide_core", "ctypes", "_ctypes")
HARNESSES = ("test", "check", "verify", "main")
MAX_MESSAGE = 200


class Library:
    """Imports the standard library from memory, so that programs need no file system at all."""

    def __init__(self, path):
        with open(path, "rb") as file:
            self.archive = zipfile.ZipFile(io.BytesIO(file.read()))
        self.names = set(self.archive.namelist())

    def find_spec(self, name, path=None, target=None):
        stem = name.replace(".", "/")
        for file, is_package in ((stem + "/__init__.py", True), (stem + ".py", False)):
            if file in self.names:
                return importlib.util.spec_from_loader(name, self, origin=file, is_package=is_package)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = module.__spec__.origin
        exec(compile(self.archive.read(file), file, "exec"), module.__dict__)


def defined_name(statement):
    if isinstance(statement, ast.FunctionDef):
        return statement.name
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
        return getattr(statement.targets[0], "id", None)


def takes_one_argument(function):
    try:
        inspect.signature(function).bind(None)
        return True
    except (TypeError, ValueError):
        return False


@functools.cache
def prepare(code):
    body = ast.parse(code, "<program>").body
    statements = [compile(ast.Module([one], []), "<program>", "exec") for one in body]
    mentions = {}
    needed = 0
    for at, statement in enumerate(body):
        if name := defined_name(statement):
            mentions.pop(name, None)
            mentions[name] = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} - {name}
            needed = at + 1
    return statements, needed, mentions


def load(code):
    """The last function of one argument that no other such function reaches, and that is no test of the rest."""
    statements, needed, mentions = prepare(code)
    scope = {"__name__": "program"}
    for at, statement in enumerate(statements):
        try:
            exec(statement, scope)
        except (Exception, SystemExit):
            # What follows the last definition is a demonstration, such as an assert or a call to input().
            if at < needed:
                raise
    candidates = [name for name in mentions if takes_one_argument(scope.get(name))]
    if not candidates:
        raise TypeError("the program defines no function of one argument")
    candidates = [name for name in candidates if not name.startswith(HARNESSES)] or candidates
    reached, pending = set(), list(candidates)
    while pending:
        found = (mentions[pending.pop()] & mentions.keys()) - reached
        reached |= found
        pending += found
    return scope[([name for name in candidates if name not in reached] or candidates)[-1]]


def run(job, dumps=json.dumps, loads=json.loads, write=os.write):
    code, argument = loads(job)
    try:
        result = dumps({"value": load(code)(argument)}, allow_nan=False)
    except BaseException as error:
        result = dumps({"error": f"{type(error).__name__}: {error}".removesuffix(": ")[:MAX_MESSAGE]})
    write(${RESULT_FD}, result.encode())


sys.meta_path[:] = [
    importlib.machinery.BuiltinImporter,
    importlib.machinery.FrozenImporter,
    Library(next(path for path in sys.path if path.endswith(".zip"))),
]
for name in list(sys.modules):
    if name.partition(".")[0] in BRIDGES:
        del sys.modules[name]
sys.modules.update(dict.fromkeys(BRIDGES))
sys.modules["program"] = type(sys)("program")
sys.stdin = io.StringIO()
sys.stdout.reconfigure(write_through=True)
os.environ.clear()
warnings.simplefilter("ignore")
random.seed(0)
`;
