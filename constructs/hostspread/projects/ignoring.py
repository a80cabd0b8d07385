"""The `.gitignore` of a user's project."""

from pathlib import Path

from hostspread.files import read_text

_PATTERNS = {
    "State and plans can hold secrets.": (
        *("*.tfstate", "*.tfstate.*", "state.json"),
        *("/p", "p.json", "/plan", "plan.out", "*plan*.bin", "*plan*.json", "*tfplan*", "*.plan"),
    ),
    "Credentials, keys and variables.": (
        *("clouds.yaml", "clouds.yml", "secure.yaml", "secure.yml", "*openrc*", ".env", ".envrc"),
        *("*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519", "*.tfvars", "*.tfvars.json", ".terraformrc"),
    ),
    "What tools write.": ("cdktf.out/", "cdktf.log", "crash.log", ".terraform/", ".venv/", "__pycache__/"),
}


def gitignore_for(folder: Path) -> str:
    """The user's own lines, if the folder has such a file, and then those of ours that it lacks."""
    file = folder / ".gitignore"
    own = read_text(file).rstrip("\n") if file.exists() else ""
    paragraphs = [own] if own else []
    for heading, patterns in _PATTERNS.items():
        if lacking := [each for each in patterns if each not in own.splitlines()]:
            paragraphs.append("\n".join([f"# {heading}", *lacking]))
    return "\n\n".join(paragraphs) + "\n"
