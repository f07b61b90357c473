"""What the results of all methods have in common."""

import base64
import html
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array
from .display import png_preview


class Result(ABC):
    """Acts as its main array for NumPy, and shows as a picture with a summary in a notebook."""

    @abstractmethod
    def summary(self) -> str:
        """A few lines on what was computed."""

    @abstractmethod
    def _main_array(self) -> Array: ...

    def _picture(self) -> Array:
        return self._main_array()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self._main_array(), dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        picture = base64.b64encode(png_preview(self._picture())).decode()
        return (
            f'<figure style="margin:0"><img src="data:image/png;base64,{picture}" alt="{type(self).__name__}"'
            ' style="max-width:100%;image-rendering:pixelated">'
            f'<figcaption style="white-space:pre-line">{html.escape(self.summary())}</figcaption></figure>'
        )
