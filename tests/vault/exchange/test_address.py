import pytest

from vaultmem.errors import VaultmemError
from vaultmem.vault.exchange import address


@pytest.mark.parametrize(
    "url",
    [
        *("", "-x", "--upload-pack=x", "ext::true", "fd::3", "ssh://-oX/y", "ssh://%2DoX/y"),
        *(
            "me@-oX:y",
            "ftp://example.com/x",
            "https://example.com/x\ny",
            "https://me:a/b@example.com/x",
        ),
    ],
)
def test_an_address_that_git_could_misread_is_refused_without_being_quoted(url):
    with pytest.raises(VaultmemError) as caught:
        address.checked(url)
    assert "example" not in caught.value.message


def test_every_spelling_of_one_repository_is_one_place():
    spellings = [
        "git@Example.com:acme/shop.git",
        "ssh://git@example.com:22/acme/shop",
        "https://me@example.com/Acme/shop.git/",
    ]
    assert {address.place(address.checked(url)) for url in spellings} == {"example.com/acme/shop"}


@pytest.mark.parametrize("login", ["me:{}", "{}", "me:{}%40x", "me:a@{}"])
def test_no_credential_is_shown(login):
    secret = "tulip" * 4
    url = address.checked(f"https://{login.format(secret)}@example.com/x.git?token={secret}")

    assert address.shown(url) == "https://example.com/x.git"
    assert "tulip" not in address.scrubbed(f"fatal: unable to access '{url}'", url)
