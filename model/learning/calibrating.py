from hotroute.model.routing.confidence import Calibration
def calibrate(shadow, exemplars):
    return Calibration()
