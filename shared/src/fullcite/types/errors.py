"""The errors that an application may want to catch."""

from fullcite.types.answer import CitedAnswer


class FullCiteError(Exception):
    """The base of FullCite's own errors. A model's errors pass through unchanged."""


class InputError(FullCiteError, ValueError):
    """The caller's arguments cannot be used. The message says what to change."""


class ModelError(FullCiteError):
    """A model could not be loaded, or gave no usable reply."""


class UnsupportedClaimError(FullCiteError):
    """With `on_unsupported="raise"`: a claim is unsupported or contradicted, or its check failed."""

    def __init__(self, answer: CitedAnswer) -> None:
        super().__init__(answer)
        self.answer = answer
        """The whole answer, with the failed claims marked."""

    def __str__(self) -> str:
        failed = [claim.text for claim in self.answer.claims if claim.status.failed]
        unchecked = [claim.text for claim in self.answer.claims if claim.doubt == "unchecked"]
        cause = (
            f"The sources do not support {failed}" if failed else f"The verifier could not check {unchecked}"
        )
        return f'{cause}. Use on_unsupported="mark" or "drop" to get an answer.'
