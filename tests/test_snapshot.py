"""The settings as hooks see them."""

from datetime import UTC, datetime

from vaultmem import config, snapshot


def test_every_setting_has_a_variable():
    assert sorted(snapshot.KEYS) == sorted(config.FIELDS)


def test_a_variable_that_is_no_setting_is_not_saved_with_the_job(shop):
    transcript = shop.transcript("Remember that logs go to Loki", "Fine.")
    shop.hook("Stop", transcript, env={"VAULTMEM_API_KEY": "not-for-the-disk"})
    assert shop.texts() and shop.files_holding("not-for-the-disk") == []


def test_a_session_with_capture_off_stays_unread_though_the_config_was_broken(shop):
    file = shop.write(shop.data / "config.yaml", "level: nope\n")
    transcript = shop.transcript("Remember that logs go to Loki", "Fine.", start=datetime.now(UTC))
    shop.hook("Stop", transcript, env={"VAULTMEM_CAPTURE": "0", "CLAUDE_MEM_LOCAL_MODE": "1"})
    file.unlink()
    shop.run("capture")
    assert shop.files_holding("Loki") == []
    assert shop.run("config", "local_only").strip() == "true"
