"""Moving a conversation to or from Vaelii, and playing one on both.

Vaelii is not part of Koinii. KOINII_VAELII_CLASSPATH names the user's own copy.
"""

from koinii.clojure.vaelii.comparison import Comparison, compare
from koinii.clojure.vaelii.transfer import TransferReport, pull, push

__all__ = ["Comparison", "TransferReport", "compare", "pull", "push"]
