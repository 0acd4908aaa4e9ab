"""Requests under way, and how many more there is room for."""

from dataclasses import dataclass
from itertools import count

from crawler.steering.evidence import Candidate
from crawler.stewarding.messages import Errand
from crawler.stewarding.politeness import Host, RobotsErrand
from storage.records import Entry

OVERDUE_SECONDS = 0.5
OVERDUE_FACTOR = 5
OVERDUE_PER_SLOT = 4
SMOOTHING = 0.1


@dataclass(slots=True, eq=False)
class Flight:
    errand: Errand
    host: Host
    url: str
    entry: Entry | None = None
    candidate: Candidate | None = None
    robots: RobotsErrand | None = None
    pays: bool = False
    started_at: float = 0.0


class Flights:
    """A request that takes far longer than usual gives up its slot, so that hanging hosts cannot take them all."""

    def __init__(self, concurrency: int, sockets: int) -> None:
        self._concurrency, self._sockets = concurrency, min(sockets, concurrency * (1 + OVERDUE_PER_SLOT))
        self._tickets = count(1)
        self._prompt: dict[int, Flight] = {}
        self._overdue: dict[int, Flight] = {}
        self._usual_seconds: float | None = None

    def __len__(self) -> int:
        return len(self._prompt) + len(self._overdue)

    @property
    def prompt(self) -> int:
        return len(self._prompt)

    @property
    def any_page(self) -> bool:
        return any(flight.entry for flights in (self._prompt, self._overdue) for flight in flights.values())

    @property
    def room(self) -> int:
        return min(self._concurrency - len(self._prompt), self._sockets - len(self))

    def add(self, flight: Flight) -> int:
        ticket = next(self._tickets)
        self._prompt[ticket] = flight
        return ticket

    def land(self, ticket: int, seconds: float | None) -> Flight | None:
        """`seconds` is how long the answer took, if there was one."""
        if flight := self._overdue.pop(ticket, None):
            flight.host.overdue -= 1
        elif not (flight := self._prompt.pop(ticket, None)):
            return None
        flight.host.active -= 1
        if seconds is not None and flight.errand == Errand.PAGE:
            usual = seconds if self._usual_seconds is None else self._usual_seconds
            self._usual_seconds = usual + SMOOTHING * (min(seconds, 3 * usual + OVERDUE_SECONDS) - usual)
        return flight

    def newly_overdue(self, now: float) -> list[Host]:
        if self._usual_seconds is None:
            return []
        latest = now - max(OVERDUE_SECONDS, OVERDUE_FACTOR * self._usual_seconds)
        late = [ticket for ticket, flight in self._prompt.items() if flight.started_at < latest]
        for ticket in late:
            self._overdue[ticket] = self._prompt.pop(ticket)
            self._overdue[ticket].host.overdue += 1
        return [self._overdue[ticket].host for ticket in late]
