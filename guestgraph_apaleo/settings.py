"""Django's settings, derived from the environment."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from guestgraph_apaleo import __version__, storage
from guestgraph_apaleo.environment import Environment

django_stubs_ext.monkeypatch()
env = Environment.read()

CONNECTIONS_FILE = env.connector_connections_file
DATA_DIR = env.connector_data_dir.resolve()
PUBLIC_URL = env.connector_public_url or ""
OPS_TOKEN = env.connector_ops_token.get_secret_value() if env.connector_ops_token else ""
ALERT_URLS = env.connector_alert_urls.get_secret_value() if env.connector_alert_urls else ""
SERVER_ADDRESS = env.server_address
SERVER_PORT = env.server_port
APALEO_IDENTITY_URL = env.apaleo_identity_url
APALEO_API_URL = env.apaleo_api_url
APALEO_WEBHOOK_URL = env.apaleo_webhook_url
APALEO_EVENT_TYPES = env.apaleo_event_types
ENGINE_SOURCE_SYSTEM = env.engine_source_system
RECONCILE_INTERVAL = env.reconcile_interval
RECONCILE_OVERLAP = env.reconcile_overlap
RESYNC_AFTER_GAP = env.resync_after_gap
FULL_SYNC_INTERVAL = env.full_sync_interval
REFRESH_CRON = env.refresh_cron
SYNC_ON_BOOT = env.sync_on_boot
RETENTION = env.retention
ACTIVITY_RETENTION = env.activity_retention

DATABASES = {"default": storage.database(env)}
DATABASE_SCHEMA = env.database_schema
DATABASE_LABEL = storage.label(DATABASES["default"], DATABASE_SCHEMA)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SECRET_KEY = storage.secret_key(env)
TIME_ZONE = env.tz.key
USE_I18N = False

INSTALLED_APPS = [
    "guestgraph_apaleo",
    "deliveries",
    "sync",
    "connections",
    "guestgraph_apaleo.admin.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "guestgraph_apaleo.web.middleware.set_length",
    "django.middleware.security.SecurityMiddleware",
    "guestgraph_apaleo.web.middleware.refuse_early",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "guestgraph_apaleo.web.middleware.guard_console",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "guestgraph_apaleo.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = env.max_request_bytes

public = urlsplit(PUBLIC_URL)
FORCE_SCRIPT_NAME = public.path or None
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if public.hostname:
    is_ipv6 = ":" in public.hostname
    ALLOWED_HOSTS.append(f"[{public.hostname}]" if is_ipv6 else public.hostname)
    # A browser leaves the default port out of `Origin`.
    default_port = ":443" if public.scheme == "https" else ":80"
    CSRF_TRUSTED_ORIGINS = [f"{public.scheme}://{public.netloc.lower().removesuffix(default_port)}"]
if public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = public.netloc
    # Only the console is redirected to HTTPS, so every other path is exempt.
    console_path = f"{public.path}/admin".lstrip("/")
    SECURE_REDIRECT_EXEMPT = [f"^(?!{re.escape(console_path)}(/|$))"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
SESSION_COOKIE_PATH = f"{public.path}/admin/"
CSRF_COOKIE_PATH = f"{public.path}/admin/"
SESSION_COOKIE_AGE = 7 * 24 * 3600
CSRF_FAILURE_VIEW = "guestgraph_apaleo.web.errors.stale_form"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
LOGIN_URL = "admin:login"
LOGOUT_REDIRECT_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
validation = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{validation}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{validation}.UserAttributeSimilarityValidator"},
    {"NAME": f"{validation}.CommonPasswordValidator"},
    {"NAME": f"{validation}.NumericPasswordValidator"},
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "guestgraph_apaleo.admin.logins.counted_as"
AXES_LOCKOUT_CALLABLE = "guestgraph_apaleo.web.errors.locked_out"
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "csrfmiddlewaretoken", "next"]
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_VERBOSE = False
SILENCED_SYSTEM_CHECKS = [
    # Behind a proxy all clients share one address, so a lock by address would lock out everyone.
    "axes.W006",
    # HSTS for subdomains, and its preloading, bind hosts that are not the connector's.
    "security.W005",
    "security.W021",
]

STATIC_URL = f"{public.path}/static/"
WHITENOISE_USE_FINDERS = True

package = Path(__file__).parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel has the folder inside the package, a checkout beside it.
        "DIRS": [package / "templates", package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["guestgraph_apaleo.api.token.OpsToken"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "guestgraph_apaleo.api.negotiation.OnlyRenderer",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "guestgraph_apaleo.api.refusals.as_problem",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "GuestGraph Apaleo connector",
    "DESCRIPTION": "The ops API, and the webhook that Apaleo posts to.",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "SERVERS": [{"url": public.path or "/"}],
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "ENUM_ADD_EXPLICIT_BLANK_NULL_CHOICE": False,
    "POSTPROCESSING_HOOKS": ["guestgraph_apaleo.api.schema.add_plain_views"],
}

Q_CLUSTER: dict[str, Any] = {
    "name": "guestgraph-apaleo",
    "orm": "default",
    "broker_class": "guestgraph_apaleo.serving.broker.Broker",
    # A cluster that replaces a worker is restarted, so none is replaced for its age.
    "recycle": 2**62,
    "queue_limit": 1,
    "timeout": 180,
    "retry": 600,
    "max_attempts": 1,
    "ack_failures": True,
    "save_limit": -1,
    "catch_up": False,
    "log_level": "WARNING",
    "ALT_CLUSTERS": {
        "deliveries": {"workers": env.delivery_workers, "poll": 0.03, "scheduler": False},
        "retry": {"workers": env.retry_workers, "poll": 0.25, "scheduler": False},
        "sync": {"workers": env.sync_workers, "poll": 0.25, "scheduler": True},
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "guestgraph_apaleo.logs.LineFormatter"}},
    "handlers": {
        "stderr": {"()": "guestgraph_apaleo.logs.Stderr", "formatter": "line"},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "guestgraph_apaleo": {"level": "INFO"},
        "deliveries": {"level": "INFO"},
        "sync": {"level": "INFO"},
        "connections": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        # Only crashes. A refusal was logged where it was made, and may hold a mistyped secret.
        "django.request": {"level": "ERROR", "filters": [lambda record: bool(record.exc_info)]},
        # Any scanner trips this, and its advice names a setting that operators do not have.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        # It quotes the alert URLs, which are secrets. Only `Receipt` reads it, at every level.
        "apprise": {"handlers": ["nowhere"], "level": "DEBUG", "propagate": False},
        "django-q": {"handlers": ["stderr"], "propagate": False},
        # Its warnings quote what the other side sent.
        "urllib3": {"level": "ERROR"},
        "waitress": {"level": "ERROR"},
    },
}
