from connections import subscriptions
from connections.jobs import task
from connections.models import Subscription


@task(Subscription)
def confirm_subscription(subscription: Subscription) -> bool:
    connection = subscription.connection
    if connection.paused_at:
        return False
    return subscriptions.confirm(connection)
