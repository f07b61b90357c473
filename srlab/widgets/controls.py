"""Controls that carry a label with symbol, name and unit, and a line of help."""

import html
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import anywidget
import ipywidgets
import traitlets

from ..errors import InputError
from ..imaging.parameters import number, whole_number
from .frontend import static

_MOST_BUTTONS = 4
_MOST_LETTERS_ON_BUTTONS = 30


class Control(ipywidgets.VBox):
    """Any input widget with a label above it and a line of help below.

    Examples
    --------
    >>> Control(ipywidgets.IntText(3), "Patch side", symbol="N", unit="pixels").input.description
    'Patch side N (pixels)'
    """

    def __init__(
        self, input: ipywidgets.Widget, name: str, *, symbol: str = "", unit: str = "", help: str = ""
    ) -> None:
        input.description = " ".join(filter(None, (name, symbol, unit and f"({unit})")))
        self.input, self.name = input, name
        help_line = ipywidgets.HTML(html.escape(help)).add_class("srlab-help")
        super().__init__([input, help_line] if help else [input])
        self.add_class("srlab-control")

    @property
    def value(self) -> Any:
        value = self.input.value
        # A browser's slider gives 0.30000000000000004 for 0.3.
        return float(f"{value:.12g}") if isinstance(value, float) else value

    @value.setter
    def value(self, value: Any) -> None:
        self.input.value = self.checked(value)

    def checked(self, value: Any) -> Any:
        """`value`, or an `InputError` if the control cannot take it."""
        return value

    def on_change(self, callback: Callable[[], None]) -> None:
        """Call `callback()` whenever the value changes."""
        self.input.observe(lambda change: callback(), "value")

    def set_visible(self, visible: bool) -> None:
        self.layout.display = None if visible else "none"


class Slider(Control):
    """A number from `low` to `high`: whole if those, `value` and `step` all are.

    With `log`, `step` is in decades. The other options are those of `Control`.

    Examples
    --------
    >>> Slider("Signal to noise", 30, 0, 60, symbol="SNR", unit="dB", help="Lower is noisier.").value
    30
    """

    def __init__(
        self,
        name: str,
        value: float,
        low: float,
        high: float,
        step: float | None = None,
        *,
        log: bool = False,
        **label: str,
    ) -> None:
        if log:
            decades = {"min": math.log10(low), "max": math.log10(high), "step": step or 0.1}
            slider = ipywidgets.FloatLogSlider(value, readout_format=".3g", **decades)
        elif all(isinstance(each, int) for each in (value, low, high, step or 1)):
            slider = ipywidgets.IntSlider(value, low, high, step or 1)
        else:
            step = step or (high - low) / 100
            slider = ipywidgets.FloatSlider(
                value, min=low, max=high, step=step, readout_format=".2f" if step >= 0.01 else ".3f"
            )
        super().__init__(slider, name, **label)

    def checked(self, value: Any) -> Any:
        low, high = self.input.min, self.input.max
        if isinstance(self.input, ipywidgets.FloatLogSlider):
            low, high = (float(f"{10**end:.12g}") for end in (low, high))
        check = whole_number if isinstance(self.input, ipywidgets.IntSlider) else number
        return check(value, self.name, low, high)


class Estimated(Slider):
    """A positive quantity that is estimated, with the value None, until the user moves its slider.

    Examples
    --------
    >>> precision = Estimated("Smoothness", 1, 1e4, symbol="α")
    >>> precision.show_estimate(120.0)
    >>> precision.value is None, precision.input.value
    (True, 120.0)
    """

    def __init__(self, name: str, low: float, high: float, **label: str) -> None:
        super().__init__(name, math.sqrt(low * high), low, high, None, log=True, **label)
        self.automatic = ipywidgets.Checkbox(True, description="estimate", indent=False)
        self.children: tuple[ipywidgets.Widget, ...] = (self.input, self.automatic, *self.children[1:])
        self.add_class("srlab-estimated")

    @property
    def value(self) -> float | None:
        return None if self.automatic.value else super().value

    @value.setter
    def value(self, value: float | None) -> None:
        if value is not None:
            self.input.value = self.checked(value)
        self.automatic.value = value is None

    def checked(self, value: Any) -> Any:
        return None if value is None else super().checked(value)

    def on_change(self, callback: Callable[[], None]) -> None:
        self.input.observe(lambda change: None if self.automatic.value else callback(), "value")
        self.automatic.observe(lambda change: callback(), "value")

    def show_estimate(self, estimate: float) -> None:
        """Move the slider to `estimate`, unless the user has taken over."""
        if self.automatic.value:
            self.input.value = estimate


class Choice(Control):
    """One of `options`: a list of values, or a dict from label to value. A few short ones become buttons.

    Examples
    --------
    >>> Choice("Method", {"Fast": "fast", "Best": "best"}).value
    'fast'
    """

    def __init__(
        self, name: str, options: Mapping[str, Any] | Iterable[Any], value: Any = None, **label: str
    ) -> None:
        named = dict(options) if isinstance(options, Mapping) else {str(each): each for each in options}
        few = len(named) <= _MOST_BUTTONS and sum(map(len, named)) <= _MOST_LETTERS_ON_BUTTONS
        self._values = list(named.values())
        # The widget holds only the labels, since it would take a value of None for no choice at all.
        kind = ipywidgets.ToggleButtons if few else ipywidgets.Dropdown
        super().__init__(kind(options=list(named)), name, **label)
        if value is not None:
            self.value = value

    @property
    def value(self) -> Any:
        return self._values[self.input.index]

    @value.setter
    def value(self, value: Any) -> None:
        self.input.index = self._values.index(self.checked(value))

    def checked(self, value: Any) -> Any:
        if value not in self._values:
            raise InputError(
                f"{self.name} must be one of {', '.join(map(repr, self._values))}, not {value!r}."
            )
        return value


class Switch(Control):
    """On or off.

    Examples
    --------
    >>> Switch("Wrap around", True).value
    True
    """

    def __init__(self, name: str, value: bool = False, **label: str) -> None:
        super().__init__(ipywidgets.Checkbox(value, indent=False), name, **label)


class _ToggleGrid(anywidget.AnyWidget):
    _esm = static("toggles.js")
    description = traitlets.Unicode().tag(sync=True)
    labels: traitlets.List[str] = traitlets.List(traitlets.Unicode()).tag(sync=True)
    columns = traitlets.Int().tag(sync=True)
    square = traitlets.Bool().tag(sync=True)
    value: traitlets.List[int] = traitlets.List(traitlets.Int()).tag(sync=True)


class Toggles(Control):
    """Any subset of `options`, a dict from label to value, as a row of buttons or a square of cells.

    Examples
    --------
    >>> Toggles("Roll-offs", {"0": 0.0, "½": 0.5, "1": 1.0}, [1.0, 0.0]).value
    (0.0, 1.0)
    """

    def __init__(
        self,
        name: str,
        options: Mapping[str, Any],
        value: Iterable[Any],
        *,
        square: bool = False,
        **label: str,
    ) -> None:
        super().__init__(_ToggleGrid(square=square), name, **label)
        self.offer(options, value)

    @property
    def value(self) -> tuple[Any, ...]:
        return tuple(each for index, each in enumerate(self._values) if index in self.input.value)

    @value.setter
    def value(self, value: Iterable[Any]) -> None:
        chosen = self.checked(value)
        self.input.value = [index for index, each in enumerate(self._values) if each in chosen]

    def checked(self, value: Any) -> Sequence[Any]:
        chosen = list(value)
        for each in chosen:
            if each not in self._values:
                raise InputError(f"{self.name} has no {each!r}.")
        return chosen

    def offer(self, options: Mapping[str, Any], value: Iterable[Any]) -> None:
        """Replace the options and the chosen subset at once."""
        self._values = list(options.values())
        with self.input.hold_sync():
            self.input.labels = list(options)
            self.input.columns = math.isqrt(len(options)) if self.input.square else len(options)
            self.value = value
