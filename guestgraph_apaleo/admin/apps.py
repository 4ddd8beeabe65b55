from django.contrib.admin.apps import SimpleAdminConfig


class ConsoleConfig(SimpleAdminConfig):
    """Discovers nothing, so that commands load no page. `urls` imports the pages."""

    default_site = "guestgraph_apaleo.admin.site.Console"
