"""One entry on a lived stay, with the traveller whom it stands for."""

from dataclasses import dataclass

from guestgraph_apaleo.sandbox.apaleo.documents import patched
from guestgraph_apaleo.sandbox.apaleo.entries import Truth
from guestgraph_apaleo.sandbox.messages import Document

from .travellers import Traveller


@dataclass(frozen=True, slots=True)
class Seat:
    traveller: Traveller
    entry: Document
    dirt: frozenset[str] = frozenset()

    def changed(self, fields: Document, dirt: str = "") -> "Seat":
        """None removes a field."""
        kinds = self.dirt
        if dirt:
            kinds |= {dirt}
        return Seat(self.traveller, patched(self.entry, fields), kinds)

    def cleared_of(self, *dirt: str) -> "Seat":
        return Seat(self.traveller, self.entry, self.dirt.difference(dirt))

    def contacts(self) -> Document:
        return {name: self.entry[name] for name in ("email", "phone") if name in self.entry}

    def truth(self) -> Truth:
        traveller = self.traveller
        if "placeholder" in self.dirt:
            return Truth(traveller.number, dirt=self.dirt)

        dirt = self.dirt
        if traveller.reached_through and self._has_email_of(traveller.reached_through):
            dirt |= {"family" if traveller.reached_through.household else "assistant"}
        name = (self.entry.get("firstName"), self.entry["lastName"])
        is_varied = name != (traveller.first_name, traveller.surname)
        return Truth(traveller.number, self._own_contacts(), is_varied, dirt)

    def _own_contacts(self) -> frozenset[str]:
        contacts = set()
        if self._has_email_of(self.traveller):
            contacts.add("email")
        for count, phone in enumerate(self.traveller.phones, 1):
            if phone.is_on(self.entry):
                contacts.add(f"phone {count}")
        for count, paper in enumerate(self.traveller.papers, 1):
            if paper.items() <= self.entry.items():
                contacts.add(f"document {count}")
        return frozenset(contacts)

    def _has_email_of(self, traveller: Traveller) -> bool:
        typed: str = self.entry.get("email", "")
        return typed.lower() == traveller.email
