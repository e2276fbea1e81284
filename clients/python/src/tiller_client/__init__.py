"""Watch, steer, answer and cancel pydantic-ai agents from Tiller."""

from ._capability import Tiller

__all__ = ["Tiller"]
