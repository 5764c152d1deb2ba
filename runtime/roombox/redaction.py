"""Text without the secrets that a camera's address holds."""

import re

# Passwords are rarely escaped, so everything up to the last @ counts as one. A Path keeps only one slash of the two.
_SECRETS = (
    r"(\w\w:/+).*(?=@)",
    r"""((?<![^\s'"=`]))[^\s/:'"=`]+:(?![/\\\s]).*(?=@)""",
    r"(\?)(?=[\w%])\S*[^\s:,'\"`]",
    r"""(?i)((?:pw|pwd|pass|passwd|password|passphrase|token|secret)=)("[^"]*"|'[^']*'|\S*[^\s:,`])""",
)


def redact(text: str) -> str:
    """Each URL or pipeline in it loses its user, password and query, which is where cameras take their tokens."""
    for secret in _SECRETS:
        text = re.sub(secret, r"\1***", text)
    return text
