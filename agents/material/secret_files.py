"""Which files hold secrets. Case is ignored, as some file systems ignore it."""

import fnmatch
import re


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs.split())))


_SECRET_FOLDER = _any_of(".ssh .gnupg .aws .azure .kube .password-store .secrets")
_SECRET_FILE = _any_of(
    ".env* *.env *.env.local .flaskenv .dev.vars *.tfvars *.tfvars.json *.tfstate *.tfstate.* "
    "*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx *.gpg *.ovpn *.secret "
    "id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key kubeconfig *.kubeconfig "
    ".netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg .s3cfg "
    ".boto .vault-token .vault_pass* .*_history wp-config.php auth.json rclone.conf"
)
_SECRET_ENDINGS = ("/.docker/config.json", "/gh/hosts.yml", "/huggingface/token")
_SECRET_FOLDER_PATH = "/.config/gcloud/"

# These words mark data as secret, as in `client_secret.json`, but not code, as in `secrets.py`.
_SECRET_WORD = re.compile(
    r"(?:^|[._-])(?:secrets?|credentials?|passwords?|api[_-]?keys?|service[_-]?account)(?:$|[._-])"
    r"|^\.?(?:\w+[_-])?token(?:\.txt|\.json)?$"
)
_DATA_FILE = re.compile(
    r"\.?[^.]*|.*\.(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|xlsx|enc)"
)
_FOLDERS_OF_SECRET_DATA = {"secrets", "credentials"}

_TEMPLATE = re.compile(r"\.(?:example|sample|template|dist)(?:\.\w+)?$")
_BACKUP_MARKS = re.compile(r"^#|(?:[~#]|\.(?:bak|old|orig|backup|save|swp))+$")
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=(?:[\s\"'+#-]|\\[rn]){1,60}"
    r"(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:))"
)


def is_secret_folder(path: str) -> bool:
    """Whether all that is in this folder is secret, such as `.ssh`. The path has `/` in it."""
    path = path.casefold()
    return _SECRET_FOLDER_PATH in f"/{path}/" or any(map(_SECRET_FOLDER.match, path.split("/")))


def is_secret_file(path: str) -> bool:
    """Whether a file is secret by its name and its parent's. `.env.example` is not."""
    path = f"/{path.casefold()}"
    *_, parent, name = path.split("/")
    name = _BACKUP_MARKS.sub("", name)
    if _TEMPLATE.search(name):
        return False
    if _SECRET_FILE.match(name) or path.endswith(_SECRET_ENDINGS):
        return True
    is_marked = parent in _FOLDERS_OF_SECRET_DATA or _SECRET_WORD.search(name)
    return bool(is_marked and _DATA_FILE.fullmatch(name))


def holds_private_key(text: str) -> bool:
    """A key file may have any name, such as `deploy` or `project-4f2a.json`."""
    return bool(PRIVATE_KEY.search(text))
