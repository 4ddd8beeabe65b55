"""The forms that add and change a user, limit them to connections, and set their password."""

from typing import Any

from django import forms
from django.contrib.admin.widgets import FilteredSelectMultiple
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import User

from connections.config import digest
from connections.models import Connection
from guestgraph_apaleo.admin import logins
from guestgraph_apaleo.models import ConnectionLimit


class LimitForm(forms.ModelForm):  # type: ignore[type-arg]
    limited = forms.BooleanField(
        required=False,
        label="Only some connections",
        help_text="The user then sees nothing of the others, and has no button that acts on all.",
    )
    connections = forms.ModelMultipleChoiceField(
        Connection.objects.all(),
        required=False,
        widget=FilteredSelectMultiple("connections", is_stacked=False),
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        limit = ConnectionLimit.objects.filter(user=self.instance.pk).first()
        if limit:
            self.initial.update(limited=True, connections=list(limit.connections.all()))

    def clean(self) -> dict[str, Any]:
        super().clean()
        cleaned = self.cleaned_data
        # Whoever picks connections and forgets the box does not mean all of them.
        if cleaned.get("connections") and "connections" in self.changed_data:
            cleaned["limited"] = True
        if cleaned.get("limited") and cleaned.get("is_superuser"):
            self.add_error("limited", "A superuser can lift any limit, and so cannot have one.")
        return cleaned

    def save_limit(self) -> None:
        if self.cleaned_data["limited"]:
            limit, _ = ConnectionLimit.objects.get_or_create(user=self.instance)
            limit.connections.set(self.cleaned_data["connections"])
        else:
            ConnectionLimit.objects.filter(user=self.instance).delete()

    def describe_groups(self) -> str:
        names = sorted(group.name for group in self.cleaned_data["groups"])
        return f"Groups: {', '.join(names) or 'none'}"

    def describe_limit(self) -> str:
        if not self.cleaned_data["limited"]:
            return "Connections: all"
        names = sorted(connection.name for connection in self.cleaned_data["connections"])
        return f"Connections: {', '.join(names) or 'none'}"


class AddUser(LimitForm, AdminUserCreationForm):  # type: ignore[type-arg]
    def describe(self) -> str:
        return f"Added the user. {self.describe_groups()}. {self.describe_limit()}"


class ChangeUser(LimitForm, UserChangeForm):  # type: ignore[type-arg]
    unlock = forms.BooleanField(
        required=False, help_text="Failed logins have locked this account. This lifts the lock."
    )

    as_opened = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        rights = ("username", "groups", "is_superuser", "is_active", "limited", "connections")
        self.initial["as_opened"] = digest(repr([self.initial.get(name) for name in rights]))

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        # The form posts every field, so it would undo what someone else has changed meanwhile.
        if cleaned.get("as_opened") not in ("", self.initial["as_opened"]):
            raise forms.ValidationError(
                "This user was changed after you opened the page, so nothing was saved. "
                "Open it again."
            )
        superusers = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
        # Locked, so that two superusers cannot demote each other at once.
        is_last = list(superusers.select_for_update()) == [self.instance]
        if is_last and not (cleaned.get("is_superuser") and cleaned.get("is_active")):
            raise forms.ValidationError("This is the last superuser. Make another one first.")
        return cleaned

    def describe(self) -> str:
        """What was changed, for Activity."""
        changed = self.changed_data
        user = self.instance
        changes = []
        if "username" in changed:
            changes.append(f"Renamed from {self.initial['username']}")
        if "groups" in changed:
            changes.append(self.describe_groups())
        if "limited" in changed or "connections" in changed:
            changes.append(self.describe_limit())
        if "is_superuser" in changed:
            changes.append("Made a superuser" if user.is_superuser else "No longer a superuser")
        if "is_active" in changed:
            changes.append("Made active" if user.is_active else "Made inactive")
        if "unlock" in changed:
            changes.append("Unlocked")
        return ". ".join(changes) or "Saved with no change"


class SetPassword(AdminPasswordChangeForm):  # type: ignore[type-arg]
    """A password is the only way in, so it cannot be disabled. Untick Active instead."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields.pop("usable_password", None)

    def save(self, commit: bool = True) -> Any:
        user: Any = super().save(commit)
        logins.unlock(user)
        return user

    def describe(self) -> str:
        return "Set a new password"
