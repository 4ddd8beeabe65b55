from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("connections", "0004_jobs"), ("sync", "0005_sync_states")]

    operations = [
        migrations.RemoveField(model_name="connection", name=name)
        for name in (
            "full_sync_held_back",
            "full_sync_owed_at",
            "full_sync_owed_reason",
            "last_activity_at",
            "last_full_sync_at",
            "last_reconcile_at",
            "last_refresh_at",
            "last_refresh_error",
            "last_walk_ended_at",
            "last_walk_error",
            "refresh_scheduled_at",
            "synced_property_ids",
            "unannounced_streak",
        )
    ]
