import pytest

from fullcite.text.language import is_english


@pytest.mark.parametrize(
    "text",
    [
        "It defaults to True.",
        "Aggregated α-synuclein plays a role in the disease.",
        "The café is in São Paulo.",
        "The Russian name is Москва.",
        "It is the de facto standard.",
    ],
)
def test_english(text):
    assert is_english(text, otherwise=False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "25",
        "connect(host, port=5432, *, timeout=None, retries=3, ssl=True, proxy=None, verify=True, cert=None)",
        "import os\nimport sys\ndel cache[key]",
        "sudo apt install nginx redis mysql git curl wget vim tmux",
        '{"lang": "de", "os": "linux", "ja": true, "city": "São Paulo", "name": "李明"}',
        "| en | de | es |\n| la | el | os |",
        "https://example.de/der/die/das?von=zu",
        "von_mises der_key est_total",
        "Virgil van Dijk (Liverpool)",
        "Ursula von der Leyen, Charles de Gaulle, Museo del Prado",
        "Der Spiegel reported losses",
        "Los Angeles",
        "Tokyo (東京都)",
        "Roe et al. 2019",
        "crème brûlée",
        "α + β = γ",
    ],
)
def test_code_data_and_names_show_no_language(text):
    assert is_english(text)
    assert not is_english(text, otherwise=False)


@pytest.mark.parametrize(
    "text",
    [
        "Nein.",
        "Was kostet ein Hotel?",
        "Alkohol wird nicht erstattet.",
        "Hotels kosten höchstens 150 EUR.",
        '{"text": "Der Urlaub ist nicht bezahlt"}',
        "Le congé est de 25 jours.",
        "Los hoteles cuestan 150 EUR.",
        "I dipendenti hanno 25 giorni di ferie.",
        "Werknemers krijgen 25 dagen verlof per jaar.",
        "Pracownicy mają 25 dni urlopu.",
        "Wafanyakazi wanapata siku 25 za likizo kila mwaka.",
        "年假为25天。",
        "`wal_buffers` 的默认值是 -1",
        "Отпуск составляет 25 дней.",
        "कर्मचारियों को छुट्टी मिलती है।",
    ],
)
def test_other_languages(text):
    assert not is_english(text)
