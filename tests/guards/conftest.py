import pytest


@pytest.fixture(scope="session")
def in_noise(asr_data):
    """Makes a test set with each speaker in `per_speaker` pairs of a recorded noise and an SNR."""
    if not (asr_data / "noise").is_dir():
        pytest.skip("needs $ASR_DATA/noise")

    def make(snr_db, per_speaker):
        noise = {"source": str(asr_data / "noise"), "snr_db": snr_db, "per_speaker": per_speaker}
        return {"augment": [{"noise": noise}]}

    return make
