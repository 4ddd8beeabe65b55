from connections import subscriptions
from connections.jobs import task
from connections.models import Subscription


@task(Subscription)
def confirm_subscription(subscription: Subscription) -> bool:
    return subscriptions.confirm(subscription.connection)
