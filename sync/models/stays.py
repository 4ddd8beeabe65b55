"""The columns that an object and an item of the feed have in common."""

from operator import attrgetter

from django.db import models

from sync.mapping.versions import Stay

# The statuses that the connector adds to Apaleo's own.
DELETED = "Deleted"
NOT_COVERED = "NotCovered"


class WithStay(models.Model):
    booking_id = models.TextField(default="")
    property_id = models.TextField(default="")
    # As text, since the property's offset tells on which day a stay begins.
    arrival = models.TextField(default="")
    departure = models.TextField(default="")
    stay_status = models.TextField(default="")
    channel_code = models.TextField(default="")

    class Meta:
        abstract = True

    @property
    def stay(self) -> Stay:
        return Stay(*attrgetter(*Stay._fields)(self))

    @stay.setter
    def stay(self, stay: Stay) -> None:
        for name, value in stay._asdict().items():
            setattr(self, name, value)
