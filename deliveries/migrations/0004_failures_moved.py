from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("deliveries", "0003_objects_own_failures")]

    operations = [
        migrations.RemoveField(model_name="delivery", name=name)
        for name in ("attempts", "claim", "dismissal_reason", "dismissed_by", "next_attempt_at")
    ]
